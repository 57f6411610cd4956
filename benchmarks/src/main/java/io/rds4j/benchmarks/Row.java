package io.rds4j.benchmarks;

import io.rds4j.benchmarks.contender.Contender;
import io.rds4j.benchmarks.contender.Shape;
import io.rds4j.benchmarks.workload.Figure;
import io.rds4j.benchmarks.workload.Scenario;
import java.util.ArrayList;
import java.util.List;

/** Entries whose rounds are interleaved, the figures to show for them, and the targets among them. */
final class Row {
    final String name;
    final String title;
    final List<Figure> figures;
    final List<Entry> entries = new ArrayList<>();
    final List<Target> targets = new ArrayList<>();
    WarmUp warmUp = WarmUp.STEADY;
    double roundSeconds = 0.5;

    /** Rows of one family that run one after the other use the same JVMs, which saves most of their warm-up. */
    String family;

    Row(String name, String title, Figure... figures) {
        this.name = name;
        this.title = title;
        this.figures = List.of(figures);
        family = name;
    }

    Row after(WarmUp warmUp) {
        this.warmUp = warmUp;
        return this;
    }

    Row roundsOf(double seconds) {
        roundSeconds = seconds;
        return this;
    }

    Row inJvmsOf(String family) {
        this.family = family;
        return this;
    }

    Row run(Scenario scenario, Shape shape, Contender... contenders) {
        return run("", scenario, shape, contenders);
    }

    /** The suffix tells apart the entries of one contender. */
    Row run(String suffix, Scenario scenario, Shape shape, Contender... contenders) {
        for (Contender contender : contenders) {
            entries.add(new Entry(contender.label() + suffix, contender, shape, scenario));
        }
        return this;
    }

    /** A target for the first figure, as a multiple of the peer's. */
    Row target(String subject, double multiple, String peer) {
        return target(figures.get(0), subject, multiple, peer);
    }

    Row target(Figure figure, String subject, double multiple, String peer) {
        targets.add(new Target(figure, subject, multiple, peer));
        return this;
    }

    /** A target for the figure itself. */
    Row limit(Figure figure, String subject, double limit) {
        targets.add(new Target(figure, subject, limit, null));
        return this;
    }
}
