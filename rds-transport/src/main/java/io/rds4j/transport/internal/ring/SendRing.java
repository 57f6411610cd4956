package io.rds4j.transport.internal.ring;

import io.rds4j.cong.internal.Credits;
import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import java.io.IOException;
import java.util.Arrays;

/**
 * The work requests of one link. Positions only grow, and are compared by subtraction so that they may wrap. Always:
 * freed ≤ posted ≤ claimed ≤ freed + capacity.
 */
final class SendRing {
    static final int SIGNAL_INTERVAL = 16;
    static final long SLOW_SEND_NANOS = 500_000_000;

    private final WorkRequest[] slots;
    private final Counters counters;
    private long freed;
    private long posted;
    private long claimed;
    private int unsignalledRun;

    /** A ring of {@code capacity} slots, a power of two. */
    SendRing(int capacity, long startPosition, Counters counters) {
        this.counters = counters;
        slots = new WorkRequest[capacity];
        Arrays.setAll(slots, i -> new WorkRequest());
        for (int i = 0; i < capacity; i++) {
            slots[i].linkTo(slotAt(i + 1L));
        }
        freed = startPosition;
        posted = startPosition;
        claimed = startPosition;
    }

    int capacity() {
        return slots.length;
    }

    int freeSlots() {
        return slots.length - (int) (claimed - freed);
    }

    boolean isOutstanding(long id) {
        return id - freed >= 0;
    }

    /** Adds a request to the chain that the next {@link #post} sends. */
    WorkRequest claim(long nowNanos) {
        WorkRequest request = slotAt(claimed);
        request.claim(claimed++, nowNanos);
        return request;
    }

    /** Posts what was claimed as one chain, or rolls it back if the fabric fails. */
    void post(QueuePair queuePair, Credits credits) throws IOException {
        int count = (int) (claimed - posted);
        if (count == 0) {
            return;
        }
        // A chain ends only at a stall or when the work runs out. Either way nothing may follow for a long time, so
        // this request must free the slots before it and wake the receiver.
        WorkRequest last = slotAt(claimed - 1);
        last.signalled = true;
        last.solicited = true;
        int unsignalled = 0;
        for (long position = posted; position != claimed; position++) {
            WorkRequest request = slotAt(position);
            if (request.signalled || ++unsignalledRun == SIGNAL_INTERVAL) {
                request.signalled = true;
                unsignalledRun = 0;
            } else {
                unsignalled++;
            }
        }
        try {
            queuePair.postSends(slotAt(posted), count);
        } catch (IOException failure) {
            rollBack(credits);
            throw failure;
        }
        posted = claimed;
        counters.increment(Counter.SEND_POSTS);
        counters.add(Counter.FRAMES_SENT, count);
        counters.add(Counter.UNSIGNALLED_REQUESTS, unsignalled);
    }

    /** Frees the request {@code id} and, since sends complete in order, all before it. */
    void complete(long id, long nowNanos) {
        if (!isOutstanding(id) || id - posted >= 0) {
            throw new IllegalStateException("request " + id + " completed, but was not outstanding");
        }
        counters.increment(Counter.SEND_COMPLETIONS);
        if (nowNanos - slotAt(id).postedNanos > SLOW_SEND_NANOS) {
            counters.increment(Counter.SLOW_SENDS);
        }
        freeUpTo(id + 1);
    }

    /** Frees everything. The fabric must be closed first. */
    void clear() {
        freeUpTo(claimed);
    }

    /** The payloads stay held until {@link #clear}: the fabric may have taken part of the chain before it failed. */
    private void rollBack(Credits credits) {
        for (long position = posted; position != claimed; position++) {
            credits.giveBack(1, slotAt(position).header().credit());
        }
    }

    private void freeUpTo(long end) {
        while (freed != end) {
            slotAt(freed++).free();
        }
    }

    private WorkRequest slotAt(long position) {
        return slots[(int) position & (slots.length - 1)];
    }
}
