package io.rds4j.transport.internal.fabric.verbs;

import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.DirectMemory;
import io.rds4j.transport.internal.fabric.Fabric;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Moves links onto RDMA. The acceptor listens on a port of its own for each set-up, and the dialler connects between the
 * addresses of the TCP connection. Nothing is loaded or started until a link is tried on a host that has a device.
 */
public final class VerbsFabric implements Fabric {
    /** About 1 MiB of receive buffers. Credits make a missing buffer a bug, so nobody retries. */
    static final Shape SHAPE = new Shape(64, 16 * 1024, 64, false);

    /** What a link pins: for each frame its payload, and a cache line for a header in each direction. */
    private static final int LINK_BYTES = SHAPE.depth() * (SHAPE.frameBytes() + 2 * 64);

    /** Long enough for the next link to go elsewhere, instead of failing on the same slab. */
    private static final Duration PAUSE_AFTER_SHORTAGE = Duration.ofSeconds(5);

    private final long poolBytes;
    private final long connectNanos;
    private final PathOptions options;
    private @Nullable Verbs verbs;
    private @Nullable IOException loadFailure;
    private long loadFailureNanos;
    private boolean closed;

    /**
     * Costs nothing until it is used.
     *
     * @param bufferBytes the node's buffers, all of which may get pinned
     * @param connectNanos how long a dialler waits. Where RDMA packets are dropped the connection manager keeps
     *     trying, and would leave the handshake no time to settle for TCP
     */
    public VerbsFabric(long bufferBytes, long connectNanos, PathOptions options) {
        this.options = options;
        poolBytes = bufferBytes + bufferBytes / 2; // Partly used slabs let the pool grow this far.
        this.connectNanos = connectNanos;
    }

    /**
     * Throws an exception that names everything that this process lacks for RDMA at {@code local}, which must be the
     * wildcard or belong to a device. Any thread may call it.
     */
    public void check(InetAddress local) throws SocketException {
        try {
            open().fit(local, SHAPE);
        } catch (IOException missing) {
            SocketException failure = new SocketException("Transport RDMA is not available: " + missing.getMessage());
            failure.initCause(missing);
            throw failure;
        }
    }

    /** Throws if a link to {@code peer} has lately connected and then carried no data. */
    @Override
    public synchronized void checkBetterThanTcp(InetAddress peer) throws IOException {
        if (verbs != null && verbs.failedPaths.hasFailedLately(peer, System.nanoTime())) {
            throw new IOException("a recent RDMA link to " + peer.getHostAddress()
                    + " could not carry data: check the MTU of the devices and switches on the way");
        }
    }

    @Override
    public Setup offer(Carrier carrier) throws IOException {
        Verbs ready = openForLink();
        return new DiallerSetup(ready, carrier, ready.fit(carrier.localAddress(), SHAPE), connectNanos);
    }

    @Override
    public Setup answer(Carrier carrier, byte[] offer) throws IOException {
        Terms terms = Terms.decode(offer);
        Verbs ready = openForLink();
        return AcceptorSetup.listen(ready, carrier, terms, ready.fit(carrier.localAddress(), SHAPE));
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (verbs != null) {
            verbs.close();
        }
    }

    /** Remembers a failure to load for a while, or each link of a crowd would make the engine wait for the same search. */
    private Verbs openForLink() throws IOException {
        if (!RdmaSupport.hasDevice()) {
            throw new IOException(RdmaSupport.NO_DEVICE);
        } else if (loadFailure != null && System.nanoTime() - loadFailureNanos < PAUSE_AFTER_SHORTAGE.toNanos()) {
            throw loadFailure;
        }
        Verbs ready;
        try {
            ready = open();
        } catch (IOException failure) {
            loadFailure = failure;
            loadFailureNanos = System.nanoTime();
            throw failure;
        }
        ready.checkNoShortageWithin(PAUSE_AFTER_SHORTAGE);
        return ready;
    }

    private synchronized Verbs open() throws IOException {
        if (closed) {
            throw new IOException("the node is closed");
        }
        if (verbs == null) {
            // Links get what the pool leaves, except for half of the direct memory, which the application may need.
            long spareBytes = Math.min(
                    RdmaSupport.lockedMemoryLimitBytes() - poolBytes, (DirectMemory.limitBytes() - poolBytes) / 2);
            verbs = Verbs.open(options, poolBytes + LINK_BYTES, Math.max(1, spareBytes / LINK_BYTES));
        }
        return verbs;
    }
}
