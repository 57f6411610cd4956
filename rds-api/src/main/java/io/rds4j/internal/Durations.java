package io.rds4j.internal;

import io.rds4j.transport.internal.core.Timers;
import java.time.Duration;

/** Checks the durations that users pass, and turns them into nanoseconds that can be added without overflow. */
public final class Durations {
    /** A timeout that does not come. */
    public static final long NEVER = Timers.NEVER;

    private static final Duration LONGEST = Duration.ofDays(10 * 365);
    private static final Duration SHORTEST_PERIOD = Duration.ofMillis(1);

    private Durations() {}

    /** Zero or more. */
    public static long toNanos(Duration duration, String name) {
        if (duration.isNegative()) {
            throw new IllegalArgumentException(name + " is " + duration + ": it must not be negative");
        }
        return (duration.compareTo(LONGEST) > 0 ? LONGEST : duration).toNanos();
    }

    /** Zero means {@link #NEVER}, as it does for a socket's receive timeout. */
    public static long toTimeoutNanos(Duration duration, String name) {
        return duration.isZero() ? NEVER : toNanos(duration, name);
    }

    /** A time that the node's timers are derived from. */
    public static long toPeriodNanos(Duration duration, String name) {
        if (duration.compareTo(SHORTEST_PERIOD) < 0) {
            throw new IllegalArgumentException(name + " is " + duration + ": it must be 1 ms or more");
        }
        return toNanos(duration, name);
    }
}
