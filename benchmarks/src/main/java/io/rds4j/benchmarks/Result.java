package io.rds4j.benchmarks;

import io.rds4j.benchmarks.workload.Figure;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The rounds of one entry, or why it failed. */
final class Result {
    private final String label;
    private final List<Map<Figure, Double>> rounds = new ArrayList<>();
    private String failure = "";

    Result(String label) {
        this.label = label;
    }

    String label() {
        return label;
    }

    void add(Map<Figure, Double> round) {
        rounds.add(round);
    }

    List<Map<Figure, Double>> rounds() {
        return rounds;
    }

    void fail(String reason) {
        failure = reason.isBlank() ? "no reason given" : reason.replaceAll("\\p{Cntrl}", " ");
    }

    boolean failed() {
        return !failure.isEmpty();
    }

    String failure() {
        return failure;
    }

    double[] sorted(Figure figure) {
        return rounds.stream()
                .mapToDouble(round -> round.getOrDefault(figure, Double.NaN))
                .sorted()
                .toArray();
    }

    double median(Figure figure) {
        double[] values = sorted(figure);
        return (values[(values.length - 1) / 2] + values[values.length / 2]) / 2;
    }
}
