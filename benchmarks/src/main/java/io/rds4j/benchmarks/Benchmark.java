package io.rds4j.benchmarks;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The command behind {@code benchmarks/run}. */
@Command(
        name = "benchmarks/run",
        sortOptions = false,
        description = "Measures rds4j beside its peers. Exits with 1 if a contender fails; a missed target does not.",
        footer = "%nA name also picks all that it is the first words of: stream, rds, aeron-udp.")
public final class Benchmark implements Callable<Integer> {
    @Option(names = "--rows", split = ",", paramLabel = "NAME", description = "Rows or groups. Default: all.")
    List<String> rowNames = new ArrayList<>();

    @Mixin
    Plan plan = new Plan();

    @Option(names = "--results", paramLabel = "FILE", description = "Append each row there, and skip those it has.")
    @Nullable
    Path results;

    @Option(names = "--again", description = "Also measure the rows that the results file has.")
    boolean again;

    @Option(names = "--publish", description = "Measure nothing: write the results file's tables into the docs.")
    boolean publish;

    @Option(names = "--markdown", paramLabel = "FILE", description = "Also write the tables there.")
    @Nullable
    Path markdown;

    @Option(names = "--svg", paramLabel = "FILE", description = "Draw the ratios there.")
    @Nullable
    Path svg;

    @Option(names = "--list", description = "List the groups, their rows and their contenders.")
    boolean list;

    @Option(names = "--help", usageHelp = true, description = "Show this text.")
    boolean help;

    private Benchmark() {}

    public static void main(String[] args) {
        System.exit(run(args));
    }

    static int run(String... args) {
        return new CommandLine(new Benchmark())
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (!(failure instanceof IOException)) {
                        throw failure;
                    }
                    System.err.println(failure.getClass() == IOException.class ? failure.getMessage() : failure);
                    return 1;
                })
                .execute(args);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        List<Row> rows = Rows.all().stream()
                .filter(row -> rowNames.isEmpty() || rowNames.stream().anyMatch(name -> Rows.picks(name, row)))
                .filter(row -> !plan.starters(row).isEmpty())
                .toList();
        validate(rows);
        if (list) {
            rows.forEach(row ->
                    System.out.printf("%-11s %-19s %s%n", Rows.groupOf(row), row.name, String.join(" ", labels(row))));
            return 0;
        }
        Map<String, Outcome> earlier = results == null ? Map.of() : new ResultsFile(results).read();
        if (publish) {
            require(!earlier.isEmpty(), "There is nothing to publish: give --results the file of an earlier run.");
            new Publisher(earlier).publish(Path.of(System.getProperty("benchmarks.project", "")));
            return 0;
        }
        List<Outcome> outcomes = measure(rows, again ? Map.of() : earlier);
        String targets = Tables.targets(outcomes) + Tables.tally(outcomes);
        print(targets);
        if (markdown != null) {
            String figures = outcomes.stream().map(Tables::figures).collect(Collectors.joining());
            Files.writeString(markdown, plan.setting() + "\n\n" + figures + targets);
        }
        if (svg != null) {
            Files.writeString(svg, Chart.draw(outcomes));
        }
        return outcomes.stream().anyMatch(Outcome::failed) ? 1 : 0;
    }

    private List<Outcome> measure(List<Row> rows, Map<String, Outcome> earlier)
            throws IOException, InterruptedException {
        print(plan.setting() + "\n\n");
        var runner = new Runner(plan, Scratch.create());
        var outcomes = new ArrayList<Outcome>();
        for (Row row : rows) {
            Outcome outcome = earlier.get(row.name);
            String source = "from the results file";
            if (outcome == null || !isAllThatWasAsked(outcome)) {
                long startNanos = System.nanoTime();
                outcome = runner.measure(row);
                source = "measured in " + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startNanos) + " s";
                if (results != null) {
                    new ResultsFile(results).append(outcome);
                }
            }
            outcomes.add(outcome);
            print(Tables.figures(outcome) + "(" + source + ")\n\n");
        }
        runner.closePairs();
        return outcomes;
    }

    private boolean isAllThatWasAsked(Outcome earlier) {
        return !earlier.failed()
                && earlier.setting().equals(plan.setting())
                && earlier.results().stream().map(Result::label).toList().containsAll(labels(earlier.row()));
    }

    private List<String> labels(Row row) {
        return plan.starters(row).stream().map(Plan.Starter::label).toList();
    }

    private void validate(List<Row> rows) {
        require(plan.rounds > 0 && (plan.seconds == null || plan.seconds > 0), "Rounds and seconds must be positive.");
        require(plan.warmUpSeconds == null || plan.warmUpSeconds >= 0, "The warm-up must not be negative.");
        require(
                results == null || Files.isDirectory(results.toAbsolutePath().resolveSibling(".")),
                "The directory of " + results + " does not exist.");
        for (String name : rowNames) {
            require(
                    rows.stream().anyMatch(row -> Rows.picks(name, row)),
                    "There is no row " + name + " with such contenders; see --list.");
        }
        for (String name : plan.contenderNames) {
            require(
                    rows.stream()
                            .flatMap(row -> row.entries.stream())
                            .anyMatch(entry -> Entry.names(name, entry.label())),
                    "There is no contender " + name + " in such rows; see --list.");
        }
        plan.otherBuilds.forEach((name, classPath) -> {
            require(name.matches("\\w[\\w.]*"), "Name a build with letters, digits and dots, as in 0.1.0=CLASSPATH.");
            for (String entry : classPath.split(File.pathSeparator, -1)) {
                require(new File(entry).exists(), "The class path of " + name + " has no such file: " + entry);
            }
        });
    }

    private void require(boolean condition, String complaint) {
        if (!condition) {
            throw new ParameterException(new CommandLine(this), complaint);
        }
    }

    private static void print(String text) {
        System.out.print(text.replace('µ', 'u')); // The terminal's encoding is unknown.
    }
}
