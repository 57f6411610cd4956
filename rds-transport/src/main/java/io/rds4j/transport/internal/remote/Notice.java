package io.rds4j.transport.internal.remote;

import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Ticket;

/**
 * A datagram that joins its flow as soon as an adapter has its operation's last request, and so does not wait a round
 * trip. On that link it cannot arrive without the bytes, and it is taken back before there is another. Once the
 * operation has succeeded it is a datagram like any other.
 */
public final class Notice extends Ticket {
    /** The engine copies it, so it must be short. */
    public static final int MAX_BYTES = 8 * 1024;

    private final Runnable onQueued;
    private volatile boolean queued;

    /** {@code onQueued} runs in the engine, if the notice leaves early. */
    public Notice(byte[] datagram, Runnable onQueued) {
        super(datagram, 0, datagram.length, Timers.NEVER - 1); // Never due, but with a fate of its own.
        this.onQueued = onQueued;
    }

    /** If not, once its operation has succeeded, it has yet to be sent. Any thread may ask. */
    public boolean isQueued() {
        return queued;
    }

    @Override
    public void onDone() {}

    @Override
    public void onFailed(Failure failure) {
        queued = false;
    }

    @Override
    public void onUnreadable(RuntimeException thrown) {
        throw thrown;
    }

    void onQueued() {
        queued = true;
        onQueued.run();
    }
}
