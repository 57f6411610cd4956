package io.rds4j.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say who is measured in a row, and how. */
final class Plan {
    /** In the setting of a row that was not measured as the docs describe. */
    static final String ALTERED = "Altered by";

    static final int USUAL_ROUNDS = 5;

    @Option(names = "--contenders", split = ",", paramLabel = "NAME", description = "Default: all.")
    List<String> contenderNames = new ArrayList<>();

    @Option(
            names = "--build",
            paramLabel = "NAME=CLASSPATH",
            description = "Another build of rds4j to run beside this one.")
    Map<String, String> otherBuilds = new LinkedHashMap<>();

    @Option(names = "--rounds", paramLabel = "N", description = "Rounds per contender. Default: ${DEFAULT-VALUE}.")
    int rounds = USUAL_ROUNDS;

    @Option(names = "--seconds", paramLabel = "S", description = "Length of a round. Default: 0.5 or 1, by the row.")
    @Nullable
    Double seconds;

    @Option(
            names = "--warm-up",
            paramLabel = "S",
            description = "Exactly this much, in place of the row's own warm-up.")
    @Nullable
    Double warmUpSeconds;

    @Option(names = "-J", paramLabel = "FLAG", description = "For each child JVM; {side} becomes sender or receiver.")
    List<String> jvmFlags = new ArrayList<>();

    /** One line of a row's table. */
    record Starter(Entry entry, Build build) {
        String label() {
            return build.label(entry);
        }
    }

    List<Starter> starters(Row row) {
        var starters = new ArrayList<Starter>();
        for (Entry entry : row.entries) {
            if (contenderNames.isEmpty()
                    || contenderNames.stream().anyMatch(name -> Entry.names(name, entry.label()))) {
                starters.add(new Starter(entry, Build.THIS));
                if (entry.contender().runsOnAnyBuild()) {
                    otherBuilds.forEach(
                            (name, classPath) -> starters.add(new Starter(entry, new Build(name, classPath))));
                }
            }
        }
        return starters;
    }

    double roundSeconds(Row row) {
        return seconds == null ? row.roundSeconds : seconds;
    }

    WarmUp warmUp(Row row) {
        if (warmUpSeconds == null) {
            return row.warmUp;
        }
        return row.warmUp.kind() == WarmUp.Kind.EVERY_ROUND
                ? WarmUp.everyRound(warmUpSeconds)
                : WarmUp.once(warmUpSeconds);
    }

    String setting() {
        String changes = (seconds == null ? "" : " --seconds " + seconds)
                + (warmUpSeconds == null ? "" : " --warm-up " + warmUpSeconds)
                + (jvmFlags.isEmpty() ? "" : " -J" + String.join(" -J", jvmFlags));
        return String.format(
                Locale.ROOT,
                "Java %s, %s, %d cores of %s. Medians of %d interleaved rounds.%s",
                System.getProperty("java.version"),
                System.getProperty("os.name"),
                Runtime.getRuntime().availableProcessors(),
                processorName(),
                rounds,
                changes.isEmpty() ? "" : " " + ALTERED + changes.replaceAll("\\p{Cntrl}", " "));
    }

    private static String processorName() {
        String architecture = System.getProperty("os.arch");
        try (var lines = Files.lines(Path.of("/proc/cpuinfo"))) {
            return lines.filter(line -> line.startsWith("model name"))
                    .map(line -> line.substring(line.indexOf(':') + 1).strip())
                    .findFirst()
                    .orElse(architecture);
        } catch (IOException unreadable) {
            return architecture;
        }
    }
}
