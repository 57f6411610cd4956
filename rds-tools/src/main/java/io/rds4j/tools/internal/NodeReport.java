package io.rds4j.tools.internal;

import io.rds4j.stats.internal.Reading;
import io.rds4j.stats.internal.Table;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What {@code rds info} prints of one node. */
final class NodeReport {
    /** A node marks its file every second, so one that has not for this long is not just busy. */
    private static final long HUNG_SECONDS = 3;

    private final Reading reading;
    private final long takenNanos = System.nanoTime();
    private final Map<String, Long> perSecond = new LinkedHashMap<>();

    /** There are rates if there is a {@code previous} report of the same node. */
    NodeReport(Reading reading, @Nullable NodeReport previous) {
        this.reading = reading;
        if (previous != null) {
            double seconds = (takenNanos - previous.takenNanos) / 1e9;
            reading.counters().forEach((name, value) -> {
                long rise = value - previous.reading.counters().getOrDefault(name, 0L);
                perSecond.put(name, Math.round(rise / seconds));
            });
        }
    }

    void print(Output output, boolean withCounters, Map<String, String> titlesByTable) {
        Map<String, Object> json = printHeading(output);
        if (withCounters) {
            printTable(output, "Counters", counterTable());
            json.put("counters", reading.counters());
            if (!perSecond.isEmpty()) {
                json.put("countersPerSecond", perSecond);
            }
        }
        titlesByTable.forEach((name, title) -> reading.table(name).ifPresent(table -> {
            printTable(output, title, table);
            json.put(name, objectsOf(table));
            if (table.rowsLeftOut() > 0) {
                json.put(name + "LeftOut", table.rowsLeftOut());
            }
        }));
        output.text("");
        output.json(json);
    }

    private Map<String, Object> printHeading(Output output) {
        Instant started = reading.started().truncatedTo(ChronoUnit.SECONDS);
        long silentSeconds = Duration.between(reading.lastRan(), Instant.now()).toSeconds();
        boolean hung = silentSeconds >= HUNG_SECONDS;
        Map<String, Object> json =
                Output.object("pid", reading.pid(), "started", started, "lastRan", reading.lastRan(), "hung", hung);
        output.text("Node of process %d, started %s", reading.pid(), started);
        if (hung) {
            output.text("HUNG: it has not run for %d s, and its tables are as it left them", silentSeconds);
        }
        reading.table(Table.NODE)
                .ifPresentOrElse(
                        table -> {
                            TextTable.lines(table).forEach(line -> output.text("%s", line));
                            objectsOf(table).forEach(row -> json.put("node", row));
                        },
                        () -> output.text("It has published no tables yet"));
        return json;
    }

    private Table counterTable() {
        List<List<Object>> rows = new ArrayList<>();
        reading.counters().forEach((name, value) -> {
            Long rate = perSecond.get(name);
            rows.add(rate == null ? List.of(name, value) : List.of(name, value, rate));
        });
        List<String> columns = List.of("CounterName", "Value", "PerSecond");
        return new Table("counters", columns.subList(0, perSecond.isEmpty() ? 2 : 3), rows);
    }

    private static void printTable(Output output, String title, Table table) {
        output.text("%n%s:", title);
        TextTable.lines(table).forEach(line -> output.text("%s", line));
    }

    private static List<Map<String, Object>> objectsOf(Table table) {
        List<Map<String, Object>> objects = new ArrayList<>();
        for (List<Object> row : table.rows()) {
            Map<String, Object> object = new LinkedHashMap<>();
            for (int column = 0; column < row.size(); column++) {
                object.put(table.columns().get(column), row.get(column));
            }
            objects.add(object);
        }
        return objects;
    }
}
