package io.rds4j.transport.internal.ring;

import io.rds4j.cong.internal.Credits;
import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import java.io.IOException;
import org.agrona.BitUtil;

/**
 * The work requests of one link. Positions only grow, and are compared by subtraction so that they may wrap. Always:
 * freed ≤ posted ≤ claimed ≤ freed + capacity.
 *
 * <p>A full set of requests takes 8 KB, more than all else of an idle peer, so a ring has only as many as it has lately
 * needed.
 */
final class SendRing {
    static final int SIGNAL_INTERVAL = 16;
    static final long SLOW_SEND_NANOS = 500_000_000;
    static final int RESTING_SLOTS = 4;

    /** A ring that was unused for this long is not worth keeping large. Even an idle link sends a probe now and then. */
    static final long QUIET_NANOS = 1_000_000_000;

    private final int capacity;
    private final Counters counters;
    private WorkRequest[] slots = {};
    private long freed;
    private long posted;
    private long claimed;
    private int unsignalledRun;
    private long completedNanos;

    /** A ring of {@code capacity} slots, a power of two. */
    SendRing(int capacity, long startPosition, Counters counters) {
        this.counters = counters;
        this.capacity = capacity;
        freed = startPosition;
        posted = startPosition;
        claimed = startPosition;
        resize(Math.min(RESTING_SLOTS, capacity));
    }

    int capacity() {
        return capacity;
    }

    int usedSlots() {
        return (int) (claimed - freed);
    }

    /** How many claims are certain to succeed. The last of them may make room for more. */
    int freeSlots() {
        return slots.length - usedSlots();
    }

    /** Grows if it must and can, and tells how many of {@code wanted} slots are free. */
    int makeRoom(int wanted) {
        if (freeSlots() < wanted && slots.length < capacity) {
            tryResize(Math.min(capacity, BitUtil.findNextPositivePowerOfTwo(usedSlots() + wanted)));
        }
        return Math.min(wanted, freeSlots());
    }

    boolean isOutstanding(long id) {
        return id - freed >= 0;
    }

    /** Adds a request to the chain that the next {@link #post} sends. */
    WorkRequest claim(long nowNanos) {
        WorkRequest request = slotAt(claimed);
        request.claim(claimed++, nowNanos);
        makeRoom(1);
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
        if (nowNanos - completedNanos > QUIET_NANOS && usedSlots() == 0 && slots.length > RESTING_SLOTS) {
            tryResize(RESTING_SLOTS);
        }
        completedNanos = nowNanos;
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

    private void tryResize(int size) {
        try {
            resize(size);
        } catch (OutOfMemoryError shortage) {
            // The ring works at any size.
        }
    }

    private void resize(int size) {
        WorkRequest[] resized = new WorkRequest[size];
        for (int i = 0; i < size; i++) {
            resized[(int) (freed + i) & (size - 1)] = i < usedSlots() ? slotAt(freed + i) : new WorkRequest();
        }
        slots = resized;
        for (int i = 0; i < size; i++) {
            slots[i].linkTo(slotAt(i + 1L));
        }
    }

    private WorkRequest slotAt(long position) {
        return slots[(int) position & (slots.length - 1)];
    }
}
