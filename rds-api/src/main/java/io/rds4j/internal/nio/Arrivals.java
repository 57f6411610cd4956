package io.rds4j.internal.nio;

import static java.util.Objects.requireNonNull;

import io.rds4j.Datagram;
import io.rds4j.DatagramHandler;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A channel's incoming datagrams, guarded by its read lock. A socket can say that it has a datagram only by handing it
 * over, so the one that a selector found is held here until it is received.
 */
final class Arrivals {
    private static final ByteBuffer[] NOWHERE = {};

    /** A buffer that grew beyond this is not kept for the next datagram. */
    private static final int KEPT_BYTES = 64 * 1024;

    private final RdsSocket socket;
    private final Runnable signal;
    private final DatagramHandler hold = this::hold;
    private final DatagramHandler deliver = datagram -> deliver(datagram.payload(), datagram.source());

    /** False only while the socket's listener is armed, or the socket is unbound. */
    private volatile boolean mayHaveMore;

    private boolean listening;
    private ByteBuffer held = ByteBuffer.allocate(0);
    private @Nullable InetSocketAddress heldSource;
    private @Nullable IOException heldFailure;
    private ByteBuffer[] target = NOWHERE;
    private @Nullable InetSocketAddress lastSource;

    Arrivals(RdsSocket socket, Runnable signal) {
        this.socket = socket;
        this.signal = signal;
    }

    /** Called once the socket is bound. */
    void onBound() {
        onReadable();
    }

    /** Whether a receive would return a datagram or throw. */
    boolean lookAhead() {
        if (heldSource == null && heldFailure == null && mayHaveMore) {
            mayHaveMore = false;
            try {
                if (!listening) { // Only for a selector: a listener keeps a forgotten channel from being closed.
                    socket.onReadable(this::onReadable);
                    listening = true;
                }
                if (socket.poll(hold, 1) == 0) {
                    return false;
                }
            } catch (IOException e) {
                heldFailure = e;
            }
            mayHaveMore = true;
        }
        return heldSource != null || heldFailure != null;
    }

    /** Receives a datagram if there is one. */
    boolean poll(ByteBuffer[] parts) throws IOException {
        target = parts;
        return deliverHeld() || socket.poll(deliver, 1) == 1;
    }

    /** Waits for as long as the socket's timeout. */
    void await(ByteBuffer[] parts) throws IOException {
        target = parts;
        if (!deliverHeld()) {
            socket.receive(deliver);
        }
    }

    void await(DatagramPacket packet) throws IOException {
        ByteBuffer data = ByteBuffer.wrap(packet.getData(), packet.getOffset(), packet.getLength());
        target = new ByteBuffer[] {data};
        if (deliverHeld()) {
            packet.setLength(data.position() - packet.getOffset());
            packet.setSocketAddress(lastSource());
        } else {
            socket.receive(packet);
        }
    }

    InetSocketAddress lastSource() {
        return requireNonNull(lastSource);
    }

    void discardHeld() {
        heldSource = null;
        heldFailure = null;
        if (held.capacity() > KEPT_BYTES) {
            held = ByteBuffer.allocate(0);
        }
    }

    private void onReadable() {
        mayHaveMore = true;
        signal.run();
    }

    private void hold(Datagram datagram) {
        ByteBuffer payload = datagram.payload();
        if (held.capacity() < payload.remaining()) {
            held = ByteBuffer.allocate(payload.remaining());
        }
        held.clear().put(payload).flip();
        heldSource = datagram.source();
    }

    private boolean deliverHeld() throws IOException {
        IOException failure = heldFailure;
        if (failure != null) {
            heldFailure = null;
            throw failure;
        } else if (heldSource == null) {
            return false;
        }
        deliver(held, heldSource);
        discardHeld();
        return true;
    }

    /** As the JDK specifies, what does not fit is discarded. */
    private void deliver(ByteBuffer payload, InetSocketAddress source) {
        int next = payload.position();
        for (ByteBuffer part : target) {
            int bytes = Math.min(part.remaining(), payload.limit() - next);
            part.put(part.position(), payload, next, bytes).position(part.position() + bytes);
            next += bytes;
        }
        target = NOWHERE;
        lastSource = source;
    }
}
