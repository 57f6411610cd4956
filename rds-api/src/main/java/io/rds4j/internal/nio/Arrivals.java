package io.rds4j.internal.nio;

import static java.util.Objects.requireNonNull;

import io.rds4j.DatagramHandler;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A channel's incoming datagrams, guarded by its read lock. */
final class Arrivals {
    private static final ByteBuffer[] NOWHERE = {};

    private final RdsSocket socket;
    private final Runnable signal;

    private final Runnable onReadable = this::onReadable;

    private final DatagramHandler deliver = datagram -> deliver(datagram.payload(), datagram.source());

    /** False only while the socket's listener is armed, or the socket is unbound. */
    private volatile boolean mayHaveMore;

    /** The selecting thread while it asks the socket, which may answer at once. It needs no signal. */
    private volatile @Nullable Thread asking;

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
        if (mayHaveMore) {
            mayHaveMore = false;
            asking = Thread.currentThread();
            try {
                socket.onReadable(onReadable); // Only for a selector: it keeps a forgotten channel from being closed.
            } catch (SocketException closed) {
                mayHaveMore = true;
            } finally {
                asking = null;
            }
        }
        return mayHaveMore;
    }

    /** Receives a datagram if there is one. */
    boolean poll(ByteBuffer[] parts) throws IOException {
        target = parts;
        return socket.poll(deliver, 1) == 1;
    }

    /** Waits for as long as the socket's timeout. */
    void await(ByteBuffer[] parts) throws IOException {
        target = parts;
        socket.receive(deliver);
    }

    InetSocketAddress lastSource() {
        return requireNonNull(lastSource);
    }

    private void onReadable() {
        mayHaveMore = true;
        if (asking != Thread.currentThread()) {
            signal.run();
        }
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
