package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.queue.Failure;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** How many datagrams were given up, by cause. */
@SuppressWarnings("EnumOrdinal") // Counting must not allocate.
public final class LossCounts {
    private static final List<Failure.Cause> CAUSES = List.of(Failure.Cause.values());

    private final long[] datagramsByCause = new long[CAUSES.size()];

    /** A copy, of the causes that have occurred. */
    public Map<Failure.Cause, Long> toMap() {
        Map<Failure.Cause, Long> counts = new EnumMap<>(Failure.Cause.class);
        for (Failure.Cause cause : CAUSES) {
            if (datagramsByCause[cause.ordinal()] > 0) {
                counts.put(cause, datagramsByCause[cause.ordinal()]);
            }
        }
        return counts;
    }

    void add(int datagrams, Failure.Cause cause) {
        datagramsByCause[cause.ordinal()] += datagrams;
    }
}
