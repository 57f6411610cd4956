package io.rds4j.transport.internal.node;

/** Remembers whether waits of one kind have lately been short enough to spin through. Races on it are harmless. */
public final class Patience {
    /** The longest that a caller spins. */
    static final long SPIN_NANOS = 50_000;

    private static final int TOLERATED_MISSES = 3;

    private int misses;

    boolean paysToSpin() {
        return misses < TOLERATED_MISSES;
    }

    /** A wait that slept has also paid for waking up, at both ends perhaps, so it is given some slack. */
    void note(long waitedNanos) {
        misses = waitedNanos <= SPIN_NANOS * 3 / 2 ? 0 : Math.min(misses + 1, TOLERATED_MISSES);
    }
}
