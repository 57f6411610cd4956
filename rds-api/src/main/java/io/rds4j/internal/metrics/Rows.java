package io.rds4j.internal.metrics;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * A bounded table of meters, with one row for each set of labels and one more for all that found no place. Those in
 * trouble displace those that are not, since it is their names that an operator needs. Not thread-safe.
 */
final class Rows<R extends Rows.Reading<R>> {
    /** A row outlasts its trouble or its subject by this long, so that it is scraped and labels turn over slowly. */
    private static final long KEEP_NANOS = TimeUnit.MINUTES.toNanos(2);

    private final MeterRegistry registry;
    private final int limit;
    private final R nothing;
    private final Map<Tags, Row> rows = new HashMap<>();
    private final Row others;

    /** The figures of one row at one moment. */
    interface Reading<R> {
        R plus(R other);

        boolean isTroubled();

        /** Registers meters that show whatever {@code current} gives. */
        List<Meter> register(MeterRegistry registry, Tags tags, Supplier<R> current);

        /** Adds what is new in it to those of the meters that count. */
        default void count(List<Meter> meters) {}
    }

    Rows(MeterRegistry registry, int limit, R nothing, Tags ofOthers) {
        this.registry = registry;
        this.limit = limit;
        this.nothing = nothing;
        others = new Row(ofOthers, nowNanos());
    }

    void show(Map<Tags, R> readings, R unlabelled) {
        long nowNanos = nowNanos();
        Map<Tags, R> unplaced = new LinkedHashMap<>(readings);
        for (Row row : List.copyOf(rows.values())) {
            R reading = unplaced.remove(row.tags);
            if (reading != null) {
                row.show(reading, nowNanos);
            } else if (nowNanos - row.seenNanos < KEEP_NANOS) {
                row.current = nothing;
            } else {
                remove(row);
            }
        }
        R rest = unlabelled;
        List<Row> calm = calmRows(nowNanos);
        for (boolean troubled : List.of(true, false)) {
            for (Map.Entry<Tags, R> entry : unplaced.entrySet()) {
                R reading = entry.getValue();
                if (reading.isTroubled() != troubled) {
                    continue;
                }
                if (troubled && rows.size() == limit && !calm.isEmpty()) {
                    Row displaced = calm.remove(calm.size() - 1);
                    rest = rest.plus(displaced.current);
                    remove(displaced);
                }
                if (rows.size() < limit) {
                    Row row = new Row(entry.getKey(), nowNanos);
                    rows.put(row.tags, row);
                    row.show(reading, nowNanos);
                } else {
                    rest = rest.plus(reading);
                }
            }
        }
        others.show(rest, nowNanos);
    }

    void close() {
        List.copyOf(rows.values()).forEach(this::remove);
        remove(others);
    }

    private List<Row> calmRows(long nowNanos) {
        return new ArrayList<>(rows.values().stream()
                .filter(row -> nowNanos - row.troubledNanos >= KEEP_NANOS)
                .toList());
    }

    private void remove(Row row) {
        row.meters.forEach(registry::remove);
        rows.remove(row.tags);
    }

    private long nowNanos() {
        return registry.config().clock().monotonicTime();
    }

    private final class Row {
        final Tags tags;
        final List<Meter> meters;
        volatile R current = nothing;
        long seenNanos;
        long troubledNanos;

        Row(Tags tags, long nowNanos) {
            this.tags = tags;
            troubledNanos = nowNanos - KEEP_NANOS;
            meters = nothing.register(registry, tags, () -> current);
        }

        void show(R reading, long nowNanos) {
            current = reading;
            reading.count(meters);
            seenNanos = nowNanos;
            if (reading.isTroubled()) {
                troubledNanos = nowNanos;
            }
        }
    }
}
