package io.rds4j.benchmarks;

import io.rds4j.benchmarks.Outcome.Verdict;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;

/** Draws each ratio to a peer as a bar on a logarithmic scale, turned so that right of the middle is always better. */
final class Chart {
    private static final int WIDTH = 900;
    private static final int TOP = 56;
    private static final int LINE_HEIGHT = 20;
    private static final int PARITY_X = 600;
    private static final int DOUBLING_WIDTH = 44;
    private static final int LEAST_DOUBLINGS = -3;
    private static final int MOST_DOUBLINGS = 5;

    private final StringBuilder svg = new StringBuilder();

    private Chart() {}

    static String draw(List<Outcome> outcomes) {
        var bars = new LinkedHashMap<String, Verdict>();
        for (Outcome outcome : outcomes) {
            for (Verdict verdict : outcome.verdicts()) {
                Target target = verdict.target();
                if (target.peer() != null && !target.peer().startsWith("rds")) {
                    String title = outcome.row().name + ", " + target.figure().heading();
                    bars.put(title + ": " + target.subject() + " against " + target.peer(), verdict);
                }
            }
        }
        var chart = new Chart();
        chart.frame(TOP + bars.size() * LINE_HEIGHT + 8);
        int y = TOP;
        for (var bar : bars.entrySet()) {
            chart.bar(y, bar.getKey(), bar.getValue());
            y += LINE_HEIGHT;
        }
        return chart.svg + "</svg>\n";
    }

    private void frame(int height) {
        svg.append("<svg xmlns='http://www.w3.org/2000/svg' font-family='sans-serif' font-size='12'");
        svg.append(" width='" + WIDTH + "' height='" + height + "'>\n");
        rectangle(0, 0, WIDTH, height, "#fff");
        text(
                12,
                20,
                "start",
                "Times as fast as the peer. A black mark is the target: blue holds it, orange misses it.");
        for (int doublings = LEAST_DOUBLINGS; doublings <= MOST_DOUBLINGS; doublings++) {
            int x = PARITY_X + doublings * DOUBLING_WIDTH;
            rectangle(x, TOP - 4, 1, height - TOP, doublings == 0 ? "#666" : "#ddd");
            text(x, TOP - 10, "middle", doublings < 0 ? "1/" + (1 << -doublings) : Integer.toString(1 << doublings));
        }
    }

    private void bar(int y, String label, Verdict verdict) {
        boolean moreIsBetter = verdict.target().figure().moreIsBetter();
        double advantage = moreIsBetter ? verdict.measured() : 1 / verdict.measured();
        double bound = verdict.target().bound();
        int x = xOf(advantage);
        text(12, y + 13, "start", label);
        rectangle(Math.min(x, PARITY_X), y + 3, Math.abs(x - PARITY_X), 12, verdict.held() ? "#2b7bba" : "#e07b22");
        rectangle(xOf(moreIsBetter ? bound : 1 / bound) - 1, y + 1, 2, 16, "#000");
        text(WIDTH - 12, y + 13, "end", String.format(Locale.ROOT, "%.2f", advantage));
    }

    private static int xOf(double advantage) {
        double doublings = Math.max(LEAST_DOUBLINGS, Math.min(MOST_DOUBLINGS, Math.log(advantage) / Math.log(2)));
        return PARITY_X + (int) Math.round(doublings * DOUBLING_WIDTH);
    }

    private void rectangle(int x, int y, int width, int height, String colour) {
        svg.append(String.format(
                Locale.ROOT, "<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>\n", x, y, width, height, colour));
    }

    private void text(int x, int y, String anchor, String text) {
        svg.append(String.format(Locale.ROOT, "<text x='%d' y='%d' text-anchor='%s'>%s</text>\n", x, y, anchor, text));
    }
}
