package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Ticket;
import io.rds4j.transport.internal.queue.Waiters;
import io.rds4j.transport.internal.runtime.Awaited;
import org.jspecify.annotations.Nullable;

/** A thread's send that stands in its flow's line. The engine copies the datagram when its turn has come. */
final class BlockedSend extends Ticket implements Awaited {
    private final Waiters sender = new Waiters();
    private volatile boolean answered;
    private @Nullable Failure failure;
    private @Nullable RuntimeException unreadable;

    BlockedSend(Object data, int offset, int length) {
        super(data, offset, length, BLOCKING);
    }

    /** Why it was turned away, if it was. */
    @Nullable
    Failure failure() {
        if (answered && unreadable != null) {
            throw unreadable;
        }
        return answered ? failure : null;
    }

    @Override
    public boolean isReady() {
        return answered;
    }

    @Override
    public Waiters waiters() {
        return sender;
    }

    @Override
    public boolean needsEngine() {
        return false;
    }

    @Override
    public void onDone() {
        answered = true;
        sender.wakeAll();
    }

    @Override
    public void onFailed(Failure reason) {
        failure = reason;
        onDone();
    }

    @Override
    public void onUnreadable(RuntimeException thrown) {
        unreadable = thrown;
        onDone();
    }
}
