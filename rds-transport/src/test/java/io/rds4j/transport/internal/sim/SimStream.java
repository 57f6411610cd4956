package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.MICROS;
import static io.rds4j.transport.internal.sim.Clock.MILLIS;

import io.rds4j.transport.internal.fabric.SocketStream;
import io.rds4j.transport.internal.wire.HandshakeCodec;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** One end of a TCP connection: it has a latency and a window, splits writes anywhere, and can break at any byte. */
final class SimStream implements SocketStream {
    private static final int MAGIC =
            HandshakeCodec.encode(new HandshakeMessage.Forgotten()).getInt(0);

    private static final int SEGMENT_BYTES = 16 * 1024;
    private static final int KERNEL_BUFFER_BYTES = 4 << 20;

    private final World world;
    private final SimNode node;
    private final long latencyNanos;
    private final int windowBytes;
    private final ArrayDeque<ByteBuffer> arrived = new ArrayDeque<>();
    private SimStream peer;
    private InetSocketAddress local;
    private InetSocketAddress remote;
    private boolean refused;
    private boolean received;
    private boolean readingPaused;
    private int callsUntilShortage;
    private boolean bugDue;
    private long wireFreeNanos;
    private Runnable owner = () -> {};

    /** What we have written and the peer has not read. */
    private int unreadBytes;

    private long lastArrivalNanos;
    private long bytesUntilCut = Long.MAX_VALUE;
    private boolean writeBlocked;
    private boolean changed;
    private boolean closed;

    /** Whether the path has gone, so that nothing more arrives here. */
    private boolean deaf;

    private boolean finished;
    private boolean reset;

    /** Stands for a mistake of ours, in the middle of a connection's work. */
    static final class Bug extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    SimStream(World world, SimNode node, long latencyNanos) {
        this.world = world;
        this.node = node;
        this.latencyNanos = latencyNanos;
        windowBytes = world.isOrdinary() ? KERNEL_BUFFER_BYTES : world.dice().oneOf(6_000, 40_000, 1_000_000);
    }

    void connect(SimStream other, InetSocketAddress localAddress, InetSocketAddress remoteAddress) {
        peer = other;
        local = localAddress;
        remote = remoteAddress;
        changed = true;
        node.wake();
    }

    void refuse() {
        refused = true;
        changed = true;
        node.wake();
    }

    long latencyNanos() {
        return latencyNanos;
    }

    /** Has the heap run out at that call, counting from 1, or with 0 at none. */
    void runShortAtCall(int call) {
        callsUntilShortage = call;
    }

    /** Whether its next call throws a {@link Bug}. */
    void setBugDue(boolean due) {
        bugDue = due;
    }

    /** Stands for a place where the node allocates, or has a bug. */
    void allocate() {
        if (bugDue) {
            bugDue = false;
            world.note("bug thrown", this);
            throw new Bug();
        }
        if (callsUntilShortage > 0 && --callsUntilShortage == 0) {
            world.note("no heap in a set-up", this);
            throw new OutOfMemoryError("simulated");
        }
    }

    SimNode node() {
        return node;
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public void handOverTo(Runnable newOwner) {
        owner = newOwner;
    }

    @Override
    public boolean finishConnect() throws IOException {
        allocate();
        if (refused) {
            throw new ConnectException("Verbindungsaufbau abgelehnt");
        }
        return peer != null;
    }

    @Override
    public InetSocketAddress localAddress() {
        allocate();
        return local;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        allocate();
        return remote;
    }

    @Override
    public boolean hasReceived() {
        return received;
    }

    @Override
    public void pauseReading(boolean paused) {
        readingPaused = paused;
    }

    /** Does what a selector would. */
    void dispatch() {
        if (isSelectable()) {
            changed = false;
            try {
                owner.run();
            } catch (OutOfMemoryError shortage) {
                changed = true;
                throw shortage;
            }
        }
    }

    boolean isSelectable() {
        return !closed && (changed || (isReadable() && !readingPaused));
    }

    /** Breaks the connection, at random as {@link #cut} does, once {@code bytes} more have arrived at this end. */
    void cutAfter(long bytes) {
        bytesUntilCut = bytes;
    }

    /** Loses what is under way. An end that is not told is left half open. */
    void cut(boolean tellThisEnd, boolean tellPeer) {
        world.note(tellThisEnd && tellPeer ? "cut" : "half-open link", this);
        deaf = true;
        peer.deaf = true;
        if (tellThisEnd) {
            world.clock().after(world.dice().spread(MICROS, 50 * MILLIS), this::onReset);
        }
        if (tellPeer) {
            world.clock().after(world.dice().spread(MICROS, 50 * MILLIS), peer::onReset);
        }
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        allocate();
        if (arrived.isEmpty() && (reset || finished)) {
            throw reset ? new SocketException("Connection reset") : new EOFException("the peer closed");
        }
        int start = into.position();
        while (into.hasRemaining() && !arrived.isEmpty()) {
            if (!move(arrived.element(), into).hasRemaining()) {
                arrived.remove();
            }
        }
        int bytes = into.position() - start;
        received |= bytes > 0;
        if (bytes > 0 && !deaf) {
            peer.onRead(bytes);
        }
        return bytes;
    }

    @Override
    public long write(ByteBuffer[] from, int count) throws IOException {
        allocate();
        if (reset) {
            throw new SocketException("Broken pipe");
        }
        int offeredBytes = 0;
        for (int i = 0; i < count; i++) {
            offeredBytes += from[i].remaining();
            noteIfGreeting(from[i]);
        }
        ByteBuffer segment = ByteBuffer.allocate(Math.min(offeredBytes, windowBytes - unreadBytes));
        for (int i = 0; i < count; i++) {
            move(from[i], segment);
        }
        int bytes = segment.flip().limit();
        unreadBytes += bytes;
        writeBlocked = bytes < offeredBytes;
        world.network().countBytes(bytes);
        long bytesPerSecond = world.network().bytesPerSecond(node.machine(), peer.node.machine());
        if (bytesPerSecond != Network.UNLIMITED) {
            trickle(segment, bytesPerSecond);
            return bytes;
        }
        if (bytes > 1 && world.dice().oneIn(4)) {
            int split = world.dice().between(1, bytes - 1);
            ByteBuffer head = segment.slice(0, split);
            segment.position(split);
            carry(() -> peer.onArrival(head));
        }
        if (bytes > 0) {
            carry(() -> peer.onArrival(segment));
        }
        return bytes;
    }

    @Override
    public boolean isReadable() {
        return !arrived.isEmpty() || finished || reset;
    }

    @Override
    public boolean isWriteBlocked() {
        return writeBlocked;
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        if (peer == null) {
            return;
        } else if (arrived.isEmpty()) {
            carry(peer::onFinished);
        } else {
            sendReset();
        }
    }

    @Override
    public String toString() {
        return "stream " + node + "-" + (peer == null ? "?" : peer.node);
    }

    private void noteIfGreeting(ByteBuffer bytes) throws ProtocolException {
        if (bytes.position() == 0 && bytes.limit() >= HandshakeCodec.PREFIX_BYTES && bytes.getInt(0) == MAGIC) {
            HandshakeMessage greeting = HandshakeCodec.decode(bytes.duplicate());
            world.note(greeting.getClass().getSimpleName(), world.isTracing() ? this + " " + greeting : null);
        }
    }

    private void trickle(ByteBuffer bytes, long bytesPerSecond) {
        for (int start = 0; start < bytes.limit(); start += SEGMENT_BYTES) {
            ByteBuffer segment = bytes.slice(start, Math.min(SEGMENT_BYTES, bytes.limit() - start));
            wireFreeNanos = Math.max(wireFreeNanos, world.clock().nowNanos())
                    + segment.limit() * Clock.SECONDS / bytesPerSecond;
            carry(() -> peer.onArrival(segment));
        }
    }

    /** Has something happen at the peer, after all that was sent before. */
    private void carry(Runnable arrival) {
        long leavesNanos = Math.max(wireFreeNanos, world.network().openAtNanos(node.machine(), peer.node.machine()));
        long jitterNanos = world.dice().between(0, (int) latencyNanos);
        lastArrivalNanos = Math.max(lastArrivalNanos, leavesNanos + latencyNanos + jitterNanos);
        world.clock().at(lastArrivalNanos, () -> {
            if (!peer.deaf) {
                arrival.run();
            }
        });
    }

    /** A reset discards what the kernel had not sent yet, so it may overtake our last writes. */
    private void sendReset() {
        if (!peer.deaf && world.dice().oneIn(2)) {
            peer.deaf = true;
            world.clock().after(latencyNanos, peer::onReset);
        } else {
            carry(peer::onReset);
        }
    }

    private void onArrival(ByteBuffer segment) {
        if (closed) {
            deaf = true;
            sendReset();
            return;
        }
        if (segment.remaining() > bytesUntilCut) {
            segment.limit(segment.position() + (int) bytesUntilCut);
            world.note("cut at a chosen byte", this);
            cut(!world.dice().oneIn(4), !world.dice().oneIn(4));
        }
        bytesUntilCut -= segment.remaining();
        if (segment.hasRemaining()) {
            arrived.add(segment);
            node.wake();
        }
    }

    private void onRead(int bytes) {
        unreadBytes -= bytes;
        unblock();
    }

    private void onFinished() {
        finished = true;
        node.wake();
    }

    private void onReset() {
        reset = true;
        unblock();
        node.wake();
    }

    private void unblock() {
        if (writeBlocked) {
            writeBlocked = false;
            changed = true;
            node.wake();
        }
    }

    /** Copies as much as fits, and returns {@code from}. */
    private static ByteBuffer move(ByteBuffer from, ByteBuffer to) {
        int bytes = Math.min(from.remaining(), to.remaining());
        to.put(to.position(), from, from.position(), bytes).position(to.position() + bytes);
        return from.position(from.position() + bytes);
    }
}
