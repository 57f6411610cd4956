package io.rds4j.benchmarks;

import io.rds4j.benchmarks.contender.Contender;
import io.rds4j.benchmarks.contender.Shape;
import io.rds4j.benchmarks.workload.Figure;
import io.rds4j.benchmarks.workload.Workload;
import java.util.ArrayList;
import java.util.List;

/** Entries whose rounds are interleaved, the figures to show for them, and the targets among them. */
record Row(String name, String title, List<Figure> figures, List<Entry> entries, List<Target> targets) {
    static Row of(String name, String title, Figure... figures) {
        return new Row(name, title, List.of(figures), new ArrayList<>(), new ArrayList<>());
    }

    Row run(Workload workload, Shape shape, Contender... contenders) {
        return run("", workload, shape, contenders);
    }

    /** The suffix tells apart the entries of one contender. */
    Row run(String suffix, Workload workload, Shape shape, Contender... contenders) {
        for (Contender contender : contenders) {
            entries.add(new Entry(contender.label() + suffix, contender, shape, workload));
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
