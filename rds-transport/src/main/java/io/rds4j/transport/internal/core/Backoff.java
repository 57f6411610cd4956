package io.rds4j.transport.internal.core;

import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;

/** Growing, jittered pauses between attempts, so that many nodes do not redial in step. */
public final class Backoff {
    private static final long FIRST_NANOS = TimeUnit.MILLISECONDS.toNanos(4);
    private static final long LONGEST_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final RandomGenerator random;
    private final long longestNanos;
    private long ceilingNanos = FIRST_NANOS;

    public Backoff(Engine engine) {
        random = engine.random();
        longestNanos =
                Math.max(FIRST_NANOS, Math.min(LONGEST_NANOS, engine.limits().deliveryTimeoutNanos() / 8));
    }

    /** A pause at the present level. */
    public long pauseNanos() {
        return random.nextLong(ceilingNanos / 2, ceilingNanos);
    }

    /** The pause after an attempt that is being made now. The next is longer. */
    public long nextNanos() {
        long pauseNanos = pauseNanos();
        ceilingNanos = Math.min(2 * ceilingNanos, longestNanos);
        return pauseNanos;
    }

    public boolean isFresh() {
        return ceilingNanos == FIRST_NANOS;
    }

    public void reset() {
        ceilingNanos = FIRST_NANOS;
    }
}
