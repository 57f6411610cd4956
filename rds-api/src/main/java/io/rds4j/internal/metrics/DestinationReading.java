package io.rds4j.internal.metrics;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.rds4j.transport.internal.observe.FlowSnapshot;
import io.rds4j.transport.internal.queue.Failure.Cause;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The figures of one socket's traffic to one destination. Of several, the amounts are summed and the times are the worst. */
record DestinationReading(
        long backlogBytes, long backlogAgeNanos, int paused, long roundTripNanos, Map<Cause, Long> undelivered)
        implements Rows.Reading<DestinationReading> {
    static final DestinationReading NOTHING = new DestinationReading(0, 0, 0, 0, Map.of());

    private static final long TROUBLE_AGE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final String REASON = "reason";

    static DestinationReading of(FlowSnapshot flow) {
        return new DestinationReading(
                flow.pendingBytes(),
                flow.backlogAgeNanos(),
                flow.paused() ? 1 : 0,
                flow.roundTripNanos(),
                flow.undelivered());
    }

    /** With only the datagrams that were given up after {@code earlier}. */
    DestinationReading since(DestinationReading earlier) {
        Map<Cause, Long> more = new EnumMap<>(Cause.class);
        undelivered.forEach((cause, count) -> more.put(cause, count - earlier.undelivered.getOrDefault(cause, 0L)));
        more.values().removeIf(count -> count <= 0);
        return new DestinationReading(backlogBytes, backlogAgeNanos, paused, roundTripNanos, more);
    }

    @Override
    public DestinationReading plus(DestinationReading other) {
        Map<Cause, Long> both = new EnumMap<>(Cause.class);
        both.putAll(undelivered);
        other.undelivered.forEach((cause, count) -> both.merge(cause, count, Long::sum));
        return new DestinationReading(
                backlogBytes + other.backlogBytes,
                Math.max(backlogAgeNanos, other.backlogAgeNanos),
                paused + other.paused,
                Math.max(roundTripNanos, other.roundTripNanos),
                both);
    }

    @Override
    public boolean isTroubled() {
        return paused > 0 || backlogAgeNanos >= TROUBLE_AGE_NANOS || !undelivered.isEmpty();
    }

    @Override
    public List<Meter> register(MeterRegistry registry, Tags tags, Supplier<DestinationReading> current) {
        List<Meter> meters = new ArrayList<>(List.of(
                Gauge.builder("rds4j.destination.backlog.bytes", () -> current.get().backlogBytes)
                        .description("What was sent to it and it has not acknowledged")
                        .tags(tags)
                        .register(registry),
                TimeGauge.builder("rds4j.destination.backlog.age", () -> current.get().backlogAgeNanos, NANOSECONDS)
                        .description("How long its backlog has waited")
                        .tags(tags)
                        .register(registry),
                Gauge.builder("rds4j.destination.paused", () -> current.get().paused)
                        .description("1 while its reader has no room for more")
                        .tags(tags)
                        .register(registry),
                TimeGauge.builder(
                                "rds4j.destination.round.trip",
                                () -> current.get().roundTripOrNaN(),
                                NANOSECONDS)
                        .description("From a transmission to its acknowledgement")
                        .tags(tags)
                        .register(registry)));
        for (Cause cause : Cause.values()) { // All at once: a rate cannot show the first value of a new series.
            meters.add(Counter.builder("rds4j.destination.undelivered")
                    .description("Datagrams given up and reported")
                    .tags(tags.and(REASON, labelOf(cause)))
                    .register(registry));
        }
        return meters;
    }

    @Override
    public void count(List<Meter> meters) {
        undelivered.forEach((cause, count) -> {
            for (Meter meter : meters) {
                if (meter instanceof Counter counter
                        && labelOf(cause).equals(meter.getId().getTag(REASON))) {
                    counter.increment((double) count);
                }
            }
        });
    }

    private double roundTripOrNaN() {
        return roundTripNanos > 0 ? (double) roundTripNanos : Double.NaN;
    }

    private static String labelOf(Cause cause) {
        return cause.name().toLowerCase(Locale.ROOT);
    }
}
