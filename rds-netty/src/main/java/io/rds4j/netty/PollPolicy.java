package io.rds4j.netty;

/**
 * Decides whether the event loop keeps polling a socket that it has emptied. Otherwise the next datagram wakes the
 * node's thread and then the loop, which takes longer than a round trip.
 */
final class PollPolicy {
    /** As long as a thread in {@code receive} polls before it sleeps. */
    static final long PATIENCE_NANOS = 50_000;

    private static final long BUSY_NANOS = 5_000;
    private static final int MAX_SKIPPED_TURNS = 64;

    /** A wait that lasts this long has lost its core to a thread that wants it for a whole time slice. */
    private static final long CROWDED_NANOS = 500_000;

    private static final int CROWDED_REST_FACTOR = 20;
    private static final long LONGEST_REST_NANOS = 100_000_000;

    private long lastDatagramNanos;
    private boolean waiting;
    private long restStartNanos;
    private long restNanos;

    /** Doubles with each wait in vain. Counting turns, not time, has two ends try again together, as they must. */
    private int turnsToSkip;

    private int skippedTurns;

    /** Whether to poll on after the datagrams that have just woken the loop. */
    boolean shouldBegin(long nowNanos) {
        if (skippedTurns < turnsToSkip) {
            skippedTurns++;
            return false;
        }
        lastDatagramNanos = nowNanos;
        waiting = false;
        return restNanos == 0 || nowNanos - restStartNanos >= restNanos;
    }

    /** Takes note of one poll, and tells whether another is worth it. */
    boolean shouldGoOn(boolean foundDatagram, long nowNanos) {
        long waitedNanos = nowNanos - lastDatagramNanos;
        if (waiting && waitedNanos >= CROWDED_NANOS) {
            restStartNanos = nowNanos;
            restNanos = Math.min(CROWDED_REST_FACTOR * waitedNanos, LONGEST_REST_NANOS);
            return false;
        } else if (foundDatagram) {
            turnsToSkip = waiting ? 0 : turnsToSkip;
            lastDatagramNanos = nowNanos;
        } else if (waitedNanos >= PATIENCE_NANOS) {
            turnsToSkip = Math.min(2 * turnsToSkip + 1, MAX_SKIPPED_TURNS);
            skippedTurns = 0;
            return false;
        }
        waiting = !foundDatagram;
        return true;
    }

    /** Whether the wait is so long that the peer may be waiting for this very core. */
    boolean shouldOfferCore(long nowNanos) {
        return nowNanos - lastDatagramNanos > BUSY_NANOS;
    }
}
