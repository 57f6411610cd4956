package io.rds4j.transport.internal.dialect.linux;

import java.util.function.IntPredicate;

/**
 * The pings that stand in for acks: a pong proves that the peer has dealt with all that came before its ping. A pong
 * echoes nothing but the port, and may be left over from an earlier link or process, so each ping has a port of its own.
 */
final class Barriers {
    /** What {@link #onPong} returns for a pong that proves nothing. */
    static final long NONE = 0;

    /** Beyond this the oldest is forgotten, as any later pong says more. */
    private static final int CAPACITY = 32;

    private final int[] ports = new int[CAPACITY];
    private final long[] sequences = new long[CAPACITY];
    private final IntPredicate isCongested;
    private int lastPort = RdsPorts.random();
    private long oldest;
    private long next;

    /** Linux does not answer a ping from a port that {@code isCongested}. */
    Barriers(IntPredicate isCongested) {
        this.isCongested = isCongested;
    }

    /** Notes a ping, and returns the port to send it from. */
    int add(long sequence) {
        int triesLeft = RdsPorts.COUNT;
        do {
            lastPort = RdsPorts.after(lastPort);
        } while (isCongested.test(lastPort) && --triesLeft > 0);
        ports[slotOf(next)] = lastPort;
        sequences[slotOf(next)] = sequence;
        next++;
        oldest = Math.max(oldest, next - CAPACITY);
        return lastPort;
    }

    /** The sequence number of the ping that a pong to {@code port} answers, or {@link #NONE}. */
    long onPong(int port) {
        for (long position = oldest; position < next; position++) {
            if (ports[slotOf(position)] == port) {
                oldest = position + 1;
                return sequences[slotOf(position)];
            }
        }
        return NONE;
    }

    /** Whether another ping would push out one whose pong may be on its way. */
    boolean isFull() {
        return next - oldest == CAPACITY;
    }

    boolean isEmpty() {
        return oldest == next;
    }

    void clear() {
        oldest = next;
    }

    private static int slotOf(long position) {
        return (int) (position % CAPACITY);
    }
}
