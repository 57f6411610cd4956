package io.rds4j.transport.internal.runtime;

/** Remembers whether waits of one kind have lately been short enough to spin through. Races on it are harmless. */
public final class SpinPolicy {
    /** The longest that a caller spins. */
    static final long SPIN_NANOS = 50_000;

    private static final int TOLERATED_MISSES = 3;
    private static final int MAX_MISSES = TOLERATED_MISSES + 6;

    private int misses;

    /** Doubles with each miss, so that waits which are just too long are not spun through in vain again and again. */
    private int shortSleepsOwed;

    boolean paysToSpin() {
        return shortSleepsOwed <= 0;
    }

    void onSpinEnded(boolean paid) {
        int inARow = paid ? 0 : Math.min(misses + 1, MAX_MISSES);
        misses = inARow;
        shortSleepsOwed = inARow < TOLERATED_MISSES ? 0 : 1 << (inARow - TOLERATED_MISSES);
    }

    /** A wait that slept has also paid for waking up, at both ends perhaps, so it is given some slack. */
    void onSlept(long waitedNanos) {
        if (shortSleepsOwed > 0 && waitedNanos <= SPIN_NANOS * 3 / 2) {
            shortSleepsOwed--;
        }
    }
}
