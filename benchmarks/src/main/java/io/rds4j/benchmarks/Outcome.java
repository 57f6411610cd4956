package io.rds4j.benchmarks;

import java.util.List;

/** A row and what its chosen entries yielded. */
record Outcome(Row row, List<Result> results) {
    /** A target and the figure or ratio that it is judged by. */
    record Verdict(Row row, Target target, double measured) {
        boolean held() {
            return target.isHeldBy(measured);
        }
    }

    /** One for each target whose contenders were all measured. */
    List<Verdict> verdicts() {
        return row.targets().stream()
                .flatMap(target ->
                        target.measure(results).stream().mapToObj(measured -> new Verdict(row, target, measured)))
                .toList();
    }
}
