package io.rds4j.benchmarks;

import io.rds4j.benchmarks.Plan.Starter;
import io.rds4j.benchmarks.workload.Figure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Measures one row after another: it starts and warms the pairs of JVMs, and lets them take turns. */
final class Runner {
    /** Warm-up comes in rounds too, so that the code that ends a round is compiled with the rest. */
    private static final double WARM_UP_ROUND_SECONDS = 0.5;

    private static final double LONGEST_WARM_UP_SECONDS = 12;
    private static final double QUIET_JIT_CORES = 0.03;
    private static final int QUIET_ROUNDS = 2;

    /** Pairs with equal keys can stand in for each other. */
    private record Key(String label, List<String> flags) {}

    private final Plan plan;
    private final Path scratch;
    private final Map<Key, Pair> pairs = new HashMap<>();
    private String family = "";

    Runner(Plan plan, Path scratch) {
        this.plan = plan;
        this.scratch = scratch;
    }

    Outcome measure(Row row) throws IOException, InterruptedException {
        if (!row.family.equals(family)) {
            closePairs();
            family = row.family;
        }
        var turns = new ArrayList<Turn>();
        for (Starter starter : plan.starters(row)) {
            turns.add(new Turn(row, starter));
        }
        List<Result> results = turns.stream().map(turn -> turn.result).toList();
        boolean newJvmsEachRound = plan.warmUp(row).kind() == WarmUp.Kind.EVERY_ROUND;
        for (int i = 0; !newJvmsEachRound && i < turns.size(); i++) {
            turns.get(i).attempt(turns.get(i)::prepare);
        }
        for (int round = 0; round < plan.rounds; round++) {
            for (Turn turn : turns) {
                turn.attempt(newJvmsEachRound ? turn::playInNewJvms : turn::play);
            }
            Collections.rotate(turns, 1); // Nobody is always first.
        }
        return new Outcome(row, plan.setting(), results);
    }

    void closePairs() throws InterruptedException {
        pairs.values().forEach(Pair::askToExit);
        for (Pair pair : pairs.values()) {
            pair.close();
        }
        pairs.clear();
    }

    private interface Step {
        void run() throws IOException, InterruptedException;
    }

    /** One starter's part in a row. */
    private final class Turn {
        private final Row row;
        private final Entry entry;
        private final Key key;
        private final Result result;

        Turn(Row row, Starter starter) throws IOException, InterruptedException {
            this.row = row;
            entry = starter.entry();
            var flags = new ArrayList<>(entry.contender().jvmFlags(entry.shape(), scratch));
            flags.add("--class-path=" + starter.build().classPathFor(entry.contender()));
            flags.addAll(plan.jvmFlags);
            key = new Key(starter.label(), flags);
            result = new Result(starter.label());
        }

        void attempt(Step step) throws InterruptedException {
            try {
                if (!result.failed()) {
                    step.run();
                }
            } catch (IOException e) {
                result.fail(String.valueOf(e.getMessage()));
                Pair pair = pairs.remove(key);
                if (pair != null) {
                    pair.kill();
                }
            }
        }

        void prepare() throws IOException, InterruptedException {
            WarmUp warmUp = plan.warmUp(row);
            boolean untilSteady = warmUp.kind() == WarmUp.Kind.UNTIL_STEADY;
            double seconds = untilSteady && pairs.containsKey(key) ? 0 : warmUp.seconds();
            pair().open(row, entry);
            if (warmUp.kind() == WarmUp.Kind.EVERY_ROUND) {
                pair().round(Child.WARM_UP, 0); // Some connect only at the first send, and that is not yet traffic.
            }
            // The quiet rounds are the end of the least warm-up.
            seconds -= untilSteady ? QUIET_ROUNDS * WARM_UP_ROUND_SECONDS : 0;
            for (; seconds > 0; seconds -= WARM_UP_ROUND_SECONDS) {
                pair().round(Child.WARM_UP, Math.min(seconds, WARM_UP_ROUND_SECONDS));
            }
            if (untilSteady) {
                awaitQuietCompilers();
            }
        }

        /** Where every core is in use, they take their time from the contender. */
        private void awaitQuietCompilers() throws IOException, InterruptedException {
            long endNanos = System.nanoTime() + (long) (LONGEST_WARM_UP_SECONDS * 1e9);
            for (int quiet = 0; quiet < QUIET_ROUNDS && System.nanoTime() - endNanos < 0; ) {
                double compiling =
                        pair().round(Child.MEASURE, WARM_UP_ROUND_SECONDS).getOrDefault(Figure.COMPILING, 0.0);
                quiet = compiling < QUIET_JIT_CORES ? quiet + 1 : 0;
            }
        }

        void play() throws IOException, InterruptedException {
            result.add(pair().round(Child.MEASURE, plan.roundSeconds(row)));
        }

        void playInNewJvms() throws IOException, InterruptedException {
            prepare();
            play();
            closePairs();
        }

        private Pair pair() throws IOException {
            Pair pair = pairs.get(key);
            if (pair == null) {
                pair = new Pair(entry.contender(), key.flags(), scratch);
                pairs.put(key, pair);
            }
            return pair;
        }
    }
}
