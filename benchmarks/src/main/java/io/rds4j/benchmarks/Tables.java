package io.rds4j.benchmarks;

import io.rds4j.benchmarks.workload.Figure;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Markdown tables, padded so that they also read well on a terminal. */
final class Tables {
    private Tables() {}

    static String figures(Outcome outcome) {
        Row row = outcome.row();
        var figures = new ArrayList<>(row.figures());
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
                failures.append(result.label() + " " + result.failure() + "\n\n");
            } else {
                figures.forEach(figure -> cells.add(number(result.median(figure))));
                double[] values = result.sorted(figures.get(0));
                cells.add(2, number(values[0]) + " to " + number(values[values.length - 1]));
            }
            lines.add(cells);
        }
        return "### " + row.title() + " (`" + row.name() + "`)\n\n" + table(lines) + failures;
    }

    static String targets(List<Outcome> outcomes) {
        var lines = new ArrayList<List<String>>();
        lines.add(List.of("row", "figure", "of", "measured", "target", "verdict"));
        int held = 0;
        int unjudged = 0;
        for (Outcome outcome : outcomes) {
            unjudged += outcome.row().targets().size() - outcome.verdicts().size();
            for (Outcome.Verdict verdict : outcome.verdicts()) {
                Target target = verdict.target();
                held += verdict.held() ? 1 : 0;
                lines.add(List.of(
                        outcome.row().name(),
                        target.figure().heading(),
                        target.subject() + (target.peer() == null ? "" : " / " + target.peer()),
                        number(verdict.measured()),
                        (target.figure().moreIsBetter() ? "at least " : "at most ") + number(target.bound()),
                        verdict.held() ? "held" : "missed"));
            }
        }
        int missed = lines.size() - 1 - held;
        return lines.size() == 1
                ? ""
                : "### Targets\n\n" + table(lines) + held + " held, " + missed + " missed, " + unjudged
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

    private static String table(List<List<String>> lines) {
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
