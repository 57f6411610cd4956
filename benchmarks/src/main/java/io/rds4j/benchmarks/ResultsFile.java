package io.rds4j.benchmarks;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.rds4j.benchmarks.workload.Figure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Every round of every finished row, as lines with tabs. A row is one block, so that a ratio never mixes two runs. Its
 * last whole block counts, and one that a killed run left without its end is passed over.
 */
record ResultsFile(Path path) {
    private static final String ROW = "row";
    private static final String ROUND = "round";
    private static final String FAILED = "failed";
    private static final String END = "end";

    void append(Outcome outcome) throws IOException {
        // A killed run may have stopped in the middle of a line.
        var lines = new ArrayList<>(List.of("", String.join("\t", ROW, outcome.row().name, outcome.setting())));
        for (Result result : outcome.results()) {
            result.rounds().forEach(round -> lines.add(String.join("\t", ROUND, result.label(), Figure.format(round))));
            if (result.failed()) {
                lines.add(String.join("\t", FAILED, result.label(), result.failure()));
            }
        }
        lines.add(END);
        Files.write(path, lines, CREATE, APPEND);
    }

    /** By the name of the row. */
    Map<String, Outcome> read() throws IOException {
        var outcomes = new HashMap<String, Outcome>();
        List<String> lines = Files.exists(path) ? Files.readAllLines(path) : List.of();
        for (int start = 0, i = 0; i < lines.size(); i++) {
            if (lines.get(i).startsWith(ROW)) {
                start = i;
            } else if (lines.get(i).equals(END)) {
                try {
                    parse(lines.subList(start, i)).ifPresent(outcome -> outcomes.put(outcome.row().name, outcome));
                } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
                    throw new IOException(
                            "Lines " + (start + 1) + " to " + (i + 1) + " of " + path
                                    + " are not a row's results. Delete them, or name another file.",
                            e);
                }
            }
        }
        return outcomes;
    }

    /** Empty for a row that the benchmark no longer has. */
    private static Optional<Outcome> parse(List<String> block) {
        String[] heading = block.get(0).split("\t", 3);
        var results = new LinkedHashMap<String, Result>();
        for (String line : block.subList(1, block.size())) {
            String[] cells = line.split("\t", 3);
            Result result = results.computeIfAbsent(cells[1], Result::new);
            switch (cells[0]) {
                case ROUND -> result.add(Figure.parse(cells[2]));
                case FAILED -> result.fail(cells[2]);
                default -> throw new IllegalArgumentException(cells[0]);
            }
        }
        return Rows.named(heading[1]).map(row -> new Outcome(row, heading[2], List.copyOf(results.values())));
    }
}
