package io.rds4j.benchmarks;

import io.rds4j.benchmarks.workload.Figure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The command behind {@code benchmarks/run}. */
@Command(
        name = "benchmarks/run",
        sortOptions = false,
        description = "Measures rds4j beside its peers. Exits with 1 if a contender fails; a missed target does not.",
        footer = "%nA name also picks all that it is the first words of: stream, rds, aeron-udp.")
public final class Benchmark implements Callable<Integer> {
    /** Several, so that the code that ends a round is compiled too. */
    private static final int WARM_UP_ROUNDS = 4;

    private static final int MAX_WARM_UP_ROUNDS = 10 * WARM_UP_ROUNDS;
    private static final double QUIET_JIT_CORES = 0.02;

    @Option(names = "--rows", split = ",", paramLabel = "NAME", description = "Default: all.")
    List<String> rowNames = new ArrayList<>();

    @Option(names = "--contenders", split = ",", paramLabel = "NAME", description = "Default: all.")
    List<String> contenderNames = new ArrayList<>();

    @Option(names = "--rounds", paramLabel = "N", description = "Rounds per contender. Default: ${DEFAULT-VALUE}.")
    int rounds = 7;

    @Option(names = "--seconds", paramLabel = "S", description = "Length of a round. Default: ${DEFAULT-VALUE}.")
    double seconds = 0.5;

    @Option(
            names = "--warm-up",
            paramLabel = "S",
            description = "Up to ten times that while the JIT is busy. Default: ${DEFAULT-VALUE}.")
    double warmUpSeconds = 2;

    @Option(names = "-J", paramLabel = "FLAG", description = "For each child JVM; {side} becomes sender or receiver.")
    List<String> jvmFlags = new ArrayList<>();

    @Option(names = "--markdown", paramLabel = "FILE", description = "Also write the tables there.")
    @Nullable
    Path markdown;

    @Option(names = "--svg", paramLabel = "FILE", description = "Draw the ratios there.")
    @Nullable
    Path svg;

    @Option(names = "--list", description = "List the rows and their contenders.")
    boolean list;

    @Option(names = "--help", usageHelp = true, description = "Show this text.")
    boolean help;

    private Benchmark() {}

    public static void main(String[] args) {
        System.exit(new CommandLine(new Benchmark()).execute(args));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        List<Row> rows = Rows.all().stream()
                .filter(row -> picks(rowNames, row.name()) && !entries(row).isEmpty())
                .toList();
        validate(rows);
        if (list) {
            rows.forEach(row -> System.out.printf(
                    "%-19s %s%n",
                    row.name(),
                    String.join(" ", entries(row).stream().map(Entry::label).toList())));
            return 0;
        }
        Path scratch = createScratch();
        var outcomes = new ArrayList<Outcome>();
        var text = new StringBuilder();
        print(text, setting());
        for (Row row : rows) {
            var outcome = new Outcome(row, measure(row, scratch));
            outcomes.add(outcome);
            print(text, Tables.figures(outcome));
        }
        print(text, Tables.targets(outcomes));
        if (markdown != null) {
            Files.writeString(markdown, text.toString().stripTrailing() + "\n");
        }
        if (svg != null) {
            Files.writeString(svg, Chart.draw(outcomes));
        }
        return outcomes.stream().flatMap(outcome -> outcome.results().stream()).anyMatch(Result::failed) ? 1 : 0;
    }

    private List<Result> measure(Row row, Path scratch) throws InterruptedException {
        var runs = new ArrayList<Run>();
        for (Entry entry : entries(row)) {
            var run = new Run(new Pair(), new Result(entry.label()));
            runs.add(run);
            run.attempt(() -> {
                run.pair().start(row, entry, jvmFlags, scratch);
                warmUp(run.pair());
            });
        }
        List<Result> results = runs.stream().map(Run::result).toList();
        for (int round = 0; round < rounds; round++) {
            for (Run run : runs) {
                run.attempt(() -> run.result().add(run.pair().round(Child.MEASURE, seconds)));
            }
            Collections.rotate(runs, 1); // Nobody is always first.
        }
        runs.forEach(run -> run.pair().askToExit());
        for (Run run : runs) {
            run.pair().awaitExit();
        }
        return results;
    }

    /** Goes on until the compilers are quiet: where every core is in use, they take their time from the contender. */
    private void warmUp(Pair pair) throws IOException, InterruptedException {
        int quietRounds = 0;
        for (int round = 1; warmUpSeconds > 0 && round <= MAX_WARM_UP_ROUNDS; round++) {
            double compiling = pair.round(
                            round < WARM_UP_ROUNDS ? Child.WARM_UP : Child.MEASURE, warmUpSeconds / WARM_UP_ROUNDS)
                    .getOrDefault(Figure.COMPILING, 0.0);
            quietRounds = compiling < QUIET_JIT_CORES ? quietRounds + 1 : 0;
            // Two, since a compilation is counted only when it ends.
            if (round >= WARM_UP_ROUNDS && quietRounds >= 2) {
                return;
            }
        }
    }

    private interface Step {
        void run() throws IOException, InterruptedException;
    }

    private record Run(Pair pair, Result result) {
        void attempt(Step step) throws InterruptedException {
            try {
                if (!result.failed()) {
                    step.run();
                }
            } catch (IOException e) {
                result.fail(String.valueOf(e.getMessage()));
                pair.kill();
            }
        }
    }

    private List<Entry> entries(Row row) {
        return row.entries().stream()
                .filter(entry -> picks(contenderNames, entry.label()))
                .toList();
    }

    private static boolean picks(List<String> names, String label) {
        return names.isEmpty() || names.stream().anyMatch(name -> Entry.names(name, label));
    }

    private void validate(List<Row> rows) {
        require(rounds > 0 && seconds > 0 && warmUpSeconds >= 0, "Rounds and seconds must be positive.");
        for (String name : rowNames) {
            require(
                    rows.stream().anyMatch(row -> Entry.names(name, row.name())),
                    "There is no row " + name + " with such contenders; see --list.");
        }
        for (String name : contenderNames) {
            require(
                    rows.stream()
                            .flatMap(row -> row.entries().stream())
                            .anyMatch(entry -> Entry.names(name, entry.label())),
                    "There is no contender " + name + " in such rows; see --list.");
        }
    }

    private void require(boolean condition, String complaint) {
        if (!condition) {
            throw new ParameterException(new CommandLine(this), complaint);
        }
    }

    private String setting() {
        return String.format(
                Locale.ROOT,
                "Java %s, %s %s, %d cores. Medians of %d interleaved rounds of %s s, after %s s or more of warm-up.%s\n\n",
                System.getProperty("java.version"),
                System.getProperty("os.name"),
                System.getProperty("os.arch"),
                Runtime.getRuntime().availableProcessors(),
                rounds,
                seconds,
                warmUpSeconds,
                jvmFlags.isEmpty() ? "" : " Flags: " + String.join(" ", jvmFlags));
    }

    private static void print(StringBuilder report, String text) {
        report.append(text);
        System.out.print(text.replace('µ', 'u')); // The terminal's encoding is unknown.
    }

    /** In memory if possible, because Aeron maps its buffers from there. */
    private static Path createScratch() throws IOException {
        Path memory = Path.of("/dev/shm");
        Path parent = Files.isWritable(memory) ? memory : Path.of(System.getProperty("java.io.tmpdir"));
        Path scratch = Files.createTempDirectory(parent, "rds4j-benchmark");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> cleanUp(scratch)));
        return scratch;
    }

    private static void cleanUp(Path scratch) {
        ProcessHandle.current().children().forEach(child -> {
            child.destroyForcibly();
            child.onExit().completeOnTimeout(child, 5, TimeUnit.SECONDS).join();
        });
        try (var paths = Files.walk(scratch)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
        } catch (IOException e) {
            System.err.println("Could not delete " + scratch + ": " + e);
        }
    }
}
