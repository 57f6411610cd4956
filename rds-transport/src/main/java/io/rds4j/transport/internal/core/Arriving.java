package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.Room;
import io.rds4j.transport.internal.queue.Message;
import org.jspecify.annotations.Nullable;

/**
 * The messages that are arriving for one socket, the oldest first. One that takes long steps aside: it then counts
 * against the node's memory alone, so that peers who trickle or stop cannot fill the socket.
 */
final class Arriving {
    /** How long its connection must have been quiet before a partial datagram gives way to one that lacks memory. */
    private static final long STOPPED_NANOS = 4 * Room.PATIENCE_NANOS;

    private final Timers timers;
    private @Nullable InboundFlow oldest;
    private @Nullable InboundFlow newest;
    private long countedBytes;
    private long oversizedBytes;

    Arriving(Timers timers) {
        this.timers = timers;
    }

    @Nullable
    InboundFlow oldest() {
        return oldest;
    }

    /** The memory of those that count against the socket's limit. */
    long countedBytes() {
        return countedBytes;
    }

    /** The memory of the one that is too large to count and has not stepped aside, or 0. */
    long oversizedBytes() {
        return oversizedBytes;
    }

    void add(InboundFlow flow, Message message, boolean oversized) {
        flow.message = message;
        flow.filledBytes = 0;
        flow.begunNanos = timers.nowNanos();
        flow.aside = false;
        flow.oversized = oversized;
        flow.older = newest;
        if (newest == null) {
            oldest = flow;
        } else {
            newest.newer = flow;
        }
        newest = flow;
        count(flow, message.capacity());
    }

    /** The caller still has its message to release or pass on. */
    void remove(InboundFlow flow, int capacity) {
        count(flow, -capacity);
        if (flow.older == null) {
            oldest = flow.newer;
        } else {
            flow.older.newer = flow.newer;
        }
        if (flow.newer == null) {
            newest = flow.older;
        } else {
            flow.newer.older = flow.older;
        }
        flow.older = null;
        flow.newer = null;
        flow.message = null;
    }

    void moveSlowAside() {
        for (InboundFlow flow = oldest;
                flow != null && timers.nowNanos() - flow.begunNanos >= Room.PATIENCE_NANOS;
                flow = flow.newer) {
            count(flow, -requireNonNull(flow.message).capacity());
            flow.aside = true;
        }
    }

    /** Drops the oldest whose peer has stopped, and tells whether there was one. */
    boolean dropOneStopped() {
        for (InboundFlow flow = oldest; flow != null && flow.aside; flow = flow.newer) {
            if (flow.inbound.quietNanos(flow) >= STOPPED_NANOS) {
                flow.dropPartial();
                return true;
            }
        }
        return false;
    }

    void dropSilentFor(long nanos) {
        for (InboundFlow flow = oldest, next; flow != null; flow = next) {
            next = flow.newer;
            if (timers.nowNanos() - flow.heardNanos >= nanos && !flow.inbound.isReceiving(flow)) {
                flow.dropPartial();
            }
        }
    }

    private void count(InboundFlow flow, int bytes) {
        if (!flow.aside && flow.oversized) {
            oversizedBytes += bytes;
        } else if (!flow.aside) {
            countedBytes += bytes;
        }
    }
}
