package io.rds4j.benchmarks;

import io.rds4j.benchmarks.Outcome.Verdict;
import io.rds4j.benchmarks.workload.Figure;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Markdown tables, padded so that they also read well on a terminal. */
final class Tables {
    private Tables() {}

    static String figures(Outcome outcome) {
        Row row = outcome.row();
        var figures = new ArrayList<>(row.figures);
        figures.addAll(List.of(Figure.SENDER_CPU, Figure.RECEIVER_CPU, Figure.COMPILING));
        var heading = new ArrayList<>(List.of("contender"));
        figures.forEach(figure -> heading.add(figure.heading()));
        heading.add(2, "range");
        var lines = new ArrayList<List<String>>(List.of(heading));
        var failures = new StringBuilder();
        for (Result result : outcome.results()) {
            var cells = new ArrayList<>(List.of(result.label()));
            if (result.failed()) {
                cells.add("FAILED");
                cells.addAll(Collections.nCopies(figures.size(), ""));
                failures.append(result.label() + " FAILED: " + result.failure() + "\n\n");
            } else {
                figures.forEach(figure -> cells.add(number(result.median(figure))));
                double[] values = result.sorted(figures.get(0));
                cells.add(2, number(values[0]) + " to " + number(values[values.length - 1]));
            }
            lines.add(cells);
        }
        return "#### " + row.title + " (`" + row.name + "`)\n\n" + table(lines) + failures;
    }

    /** Each target that could be judged, with the same ratio for every other build that ran. */
    static String targets(List<Outcome> outcomes) {
        List<String> builds = outcomes.stream()
                .flatMap(outcome -> outcome.results().stream())
                .flatMap(result -> Build.nameIn(result.label()).stream())
                .distinct()
                .toList();
        var heading = new ArrayList<>(List.of("row", "figure", "of", "ours", "theirs", "ratio", "target", "verdict"));
        boolean showsCpu =
                outcomes.stream().anyMatch(outcome -> cpuFigure(outcome).isPresent());
        if (showsCpu) {
            heading.add("ratio of CPU");
        }
        heading.addAll(builds);
        var lines = new ArrayList<List<String>>(List.of(heading));
        for (Outcome outcome : outcomes) {
            for (Verdict verdict : outcome.verdicts()) {
                var cells = new ArrayList<>(cells(outcome.row(), verdict));
                if (showsCpu) {
                    cells.add(cpuFigure(outcome)
                            .map(cpu -> number(verdict.of(cpu)))
                            .orElse(""));
                }
                builds.forEach(build -> cells.add(outcome.judge(verdict.target().forBuild(build))
                        .map(theirs -> number(theirs.measured()))
                        .orElse("")));
                lines.add(cells);
            }
        }
        return lines.size() == 1 ? "" : table(lines);
    }

    private static List<String> cells(Row row, Verdict verdict) {
        Target target = verdict.target();
        return List.of(
                row.name,
                target.figure().heading(),
                target.subject() + (target.peer() == null ? "" : " / " + target.peer()),
                number(verdict.subject().median(target.figure())),
                verdict.peer().map(peer -> number(peer.median(target.figure()))).orElse(""),
                verdict.peer().isPresent() ? number(verdict.measured()) : "",
                (target.figure().moreIsBetter() ? "at least " : "at most ") + number(target.bound()),
                verdict.held() ? "held" : "missed");
    }

    private static Optional<Figure> cpuFigure(Outcome outcome) {
        return outcome.row().figures.stream()
                .filter(figure -> figure == Figure.CPU_EACH || figure == Figure.JVM_CPU)
                .findAny();
    }

    static String tally(List<Outcome> outcomes) {
        int targets = outcomes.stream()
                .mapToInt(outcome -> outcome.row().targets.size())
                .sum();
        List<Verdict> verdicts = outcomes.stream()
                .flatMap(outcome -> outcome.verdicts().stream())
                .toList();
        long held = verdicts.stream().filter(Verdict::held).count();
        return "Targets: " + held + " held, " + (verdicts.size() - held) + " missed, " + (targets - verdicts.size())
                + " not measured.\n";
    }

    /** Three significant digits, and at most three decimals. */
    static String number(double value) {
        if (!Double.isFinite(value)) {
            return "-";
        }
        return BigDecimal.valueOf(value)
                .round(new MathContext(3))
                .setScale(3, RoundingMode.HALF_UP)
                .stripTrailingZeros()
                .toPlainString();
    }

    static String table(List<List<String>> lines) {
        var widths = new int[lines.get(0).size()];
        for (List<String> cells : lines) {
            for (int i = 0; i < widths.length; i++) {
                widths[i] = Math.max(widths[i], cells.get(i).length());
            }
        }
        var all = new ArrayList<>(lines);
        all.add(1, Collections.nCopies(widths.length, ""));
        var text = new StringBuilder();
        for (int line = 0; line < all.size(); line++) {
            for (int i = 0; i < widths.length; i++) {
                String cell = all.get(line).get(i);
                text.append("| " + cell + (line == 1 ? "-" : " ").repeat(widths[i] - cell.length()) + " ");
            }
            text.append("|\n");
        }
        return text + "\n";
    }
}
