package io.rds4j.benchmarks;

import io.rds4j.benchmarks.workload.Figure;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/** The worst that a subject's median may be: as a multiple of the best entry that the peer names, or else as it is. */
record Target(
        Figure figure,
        String subject,
        double bound,
        @Nullable String peer) {
    /** Empty if either side was left out or failed. */
    OptionalDouble measure(List<Result> results) {
        OptionalDouble ours = best(subject, results);
        if (peer == null || ours.isEmpty()) {
            return ours;
        }
        return best(peer, results).stream()
                .map(theirs -> ours.getAsDouble() / theirs)
                .findAny();
    }

    boolean isHeldBy(double measured) {
        return figure.moreIsBetter() ? measured >= bound : measured <= bound;
    }

    private OptionalDouble best(String name, List<Result> results) {
        List<Result> named = results.stream()
                .filter(result -> Entry.names(name, result.label()))
                .toList();
        if (named.stream().anyMatch(Result::failed)) {
            return OptionalDouble.empty(); // The one that failed may have been the best.
        }
        DoubleStream medians = named.stream().mapToDouble(result -> result.median(figure));
        return figure.moreIsBetter() ? medians.max() : medians.min();
    }
}
