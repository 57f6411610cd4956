package io.rds4j.benchmarks;

import io.rds4j.benchmarks.workload.Figure;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** A row, the machine and flags that it ran with, and what its chosen entries yielded. */
record Outcome(Row row, String setting, List<Result> results) {
    /** A target, and the entries that it is judged by. A target for the figure itself has no peer. */
    record Verdict(Target target, Result subject, Optional<Result> peer) {
        double measured() {
            return of(target.figure());
        }

        /** The ratio of the medians, or the subject's own. */
        double of(Figure figure) {
            return subject.median(figure)
                    / peer.map(theirs -> theirs.median(figure)).orElse(1.0);
        }

        boolean held() {
            return target.isHeldBy(measured());
        }
    }

    /** One for each target whose contenders were all measured. */
    List<Verdict> verdicts() {
        return row.targets.stream().flatMap(target -> judge(target).stream()).toList();
    }

    /** Empty if either side was left out or failed. */
    Optional<Verdict> judge(Target target) {
        Optional<Result> peer = Optional.ofNullable(target.peer()).flatMap(name -> best(name, target.figure()));
        return best(target.subject(), target.figure())
                .filter(subject -> target.peer() == null || peer.isPresent())
                .map(subject -> new Verdict(target, subject, peer));
    }

    Optional<Result> best(String name, Figure figure) {
        List<Result> named = results.stream()
                .filter(result -> Entry.names(name, result.label()))
                .toList();
        if (named.stream().anyMatch(Result::failed)) {
            return Optional.empty(); // The one that failed may have been the best.
        }
        Comparator<Result> byMedian = Comparator.comparingDouble(result -> result.median(figure));
        return named.stream().max(figure.moreIsBetter() ? byMedian : byMedian.reversed());
    }

    /** Another build may well fail a row, which its table then says. */
    boolean failed() {
        return results.stream()
                .anyMatch(result ->
                        result.failed() && Build.nameIn(result.label()).isEmpty());
    }
}
