package io.rds4j.benchmarks;

import io.rds4j.benchmarks.workload.Figure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Rewrites the marked parts of the README and of the benchmark's page, and the chart. */
final class Publisher {
    private record Line(String title, String contender) {}

    private record Column(String title, String row, Figure figure) {}

    private static final List<Line> LINES = List.of(
            new Line("**rds4j on TCP**", "rds-tcp"),
            new Line("Aeron on UDP", "aeron-udp"),
            new Line("Netty on TCP", "netty"),
            new Line("The JDK's UDP socket, which may lose", "udp"),
            new Line("**rds4j on shared memory**", "rds-shm"),
            new Line("Aeron on shared memory", "aeron-ipc"));

    private static final List<Column> COLUMNS = List.of(
            new Column("64 B, million/s", "stream-64", Figure.RATE),
            new Column("1 KiB, GB/s", "stream-1k", Figure.BANDWIDTH),
            new Column("64 KiB, GB/s", "stream-64k", Figure.BANDWIDTH),
            new Column("Round trip, µs", "round-trip-default", Figure.MEDIAN),
            new Column("The same, spinning", "round-trip-busy", Figure.MEDIAN));

    private final Map<String, Outcome> outcomes;

    /** Takes the outcomes by the name of their row. */
    Publisher(Map<String, Outcome> outcomes) {
        this.outcomes = outcomes;
    }

    /** Writes nothing unless it can write everything. */
    void publish(Path project) throws IOException {
        List<Outcome> all = outcomesOf(Rows.all());
        for (Outcome outcome : all) {
            if (outcome.setting().contains(Plan.ALTERED)
                    || outcome.results().stream()
                            .anyMatch(result ->
                                    !result.failed() && result.rounds().size() < Plan.USUAL_ROUNDS)) {
                throw new IOException("Row " + outcome.row().name + " was not measured as the docs describe. Run it"
                        + " again with " + Plan.USUAL_ROUNDS + " rounds or more, and no --seconds, --warm-up or -J.");
            }
        }
        Path readme = project.resolve("README.md");
        Path page = project.resolve("docs/benchmarks.md");
        String newReadme = replace(readme, Files.readString(readme), "summary", summary());
        String newPage =
                replace(page, replace(page, Files.readString(page), "summary", summary()), "figures", figures(all));
        Files.writeString(readme, newReadme);
        Files.writeString(page, newPage);
        Files.writeString(project.resolve("docs/ratios.svg"), Chart.draw(all));
    }

    private String summary() {
        var heading = new ArrayList<>(List.of(""));
        COLUMNS.forEach(column -> heading.add(column.title()));
        var table = new ArrayList<List<String>>(List.of(heading));
        for (Line line : LINES) {
            var cells = new ArrayList<>(List.of(line.title()));
            for (Column column : COLUMNS) {
                cells.add(Optional.ofNullable(outcomes.get(column.row()))
                        .flatMap(outcome -> outcome.best(line.contender(), column.figure()))
                        .map(result -> Tables.number(result.median(column.figure())))
                        .orElse("-"));
            }
            table.add(cells);
        }
        return Tables.table(table);
    }

    private String figures(List<Outcome> all) {
        var text = new StringBuilder();
        all.stream().map(Outcome::setting).distinct().forEach(setting -> text.append(setting + "\n"));
        text.append(Tables.tally(all) + "\n![Each ratio to a peer, with its target](ratios.svg)\n\n");
        for (Group group : Rows.groups()) {
            List<Outcome> measured = outcomesOf(group.rows());
            text.append("### " + group.title() + "\n\n" + Tables.targets(measured));
            List<String> missing = group.rows().stream()
                    .filter(row -> !outcomes.containsKey(row.name))
                    .map(row -> "`" + row.name + "`")
                    .toList();
            if (!missing.isEmpty()) {
                text.append("Not measured: " + String.join(", ", missing) + ".\n\n");
            }
            if (!measured.isEmpty()) {
                text.append("<details><summary>Every contender's figures</summary>\n\n");
                measured.forEach(outcome -> text.append(Tables.figures(outcome)));
                text.append("</details>\n\n");
            }
        }
        return text.toString();
    }

    private List<Outcome> outcomesOf(List<Row> rows) {
        return rows.stream()
                .map(row -> outcomes.get(row.name))
                .filter(Objects::nonNull)
                .toList();
    }

    private static String replace(Path file, String text, String marker, String content) throws IOException {
        String opening = "<!-- " + marker + " -->";
        String closing = "<!-- /" + marker + " -->";
        int start = text.indexOf(opening);
        int end = text.indexOf(closing, start);
        if (start < 0 || end < 0) {
            throw new IOException(file + " needs the lines " + opening + " and " + closing + " around its table.");
        }
        return text.substring(0, start) + opening + "\n\n" + content + text.substring(end);
    }
}
