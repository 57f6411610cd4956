package io.rds4j.transport.internal.queue;

import org.jspecify.annotations.Nullable;

/**
 * A send that the engine has to answer: one whose thread waits for room, or one that has a future of its own. The engine
 * calls the methods below, so they must be quick and allocate nothing.
 */
public abstract class Ticket {
    /** The deadline of a thread's send. It keeps its own time, and its datagram's fate is reported like any other. */
    protected static final long BLOCKING = Long.MAX_VALUE;

    final Object source;
    final int offset;
    final int length;
    final long deadlineNanos;

    // Under its queue's lock.
    long ordinal;
    boolean accepted;

    /** While its datagram is in the queue, and its fate untold. */
    @Nullable
    Message message;

    /** The bytes are as for {@link SendQueue#append}, and are read until the datagram is accepted or has failed. */
    protected Ticket(Object source, int offset, int length, long deadlineNanos) {
        this.source = source;
        this.offset = offset;
        this.length = length;
        this.deadlineNanos = deadlineNanos;
    }

    public final boolean hasOwnFate() {
        return deadlineNanos != BLOCKING;
    }

    /** Its place among the sends of its flow, once it has had to wait. */
    public final long ordinal() {
        return ordinal;
    }

    public final long deadlineNanos() {
        return deadlineNanos;
    }

    /** Its datagram, once that is accepted and until its fate is told. */
    public final @Nullable Message message() {
        return message;
    }

    /** A blocking send's datagram was accepted, or another's delivered. */
    public abstract void onDone();

    public abstract void onFailed(Failure failure);

    /** Its bytes could not be read by the engine's thread, so nothing was accepted. */
    public abstract void onUnreadable(RuntimeException thrown);
}
