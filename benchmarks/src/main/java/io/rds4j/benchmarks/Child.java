package io.rds4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.benchmarks.contender.Endpoint;
import io.rds4j.benchmarks.workload.Figure;
import io.rds4j.benchmarks.workload.Meters;
import io.rds4j.benchmarks.workload.Traffic;
import io.rds4j.benchmarks.workload.Workload;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.EnumMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Collectors;

/**
 * One JVM of a {@link Pair}. It answers with its address, is told the other's, then plays a round for each line that
 * it reads. It ends when its input does, so it cannot outlive the harness.
 */
final class Child {
    /** Marks answers, since JVM flags may print to the same stream. */
    static final String ANSWER = "@answer ";

    static final String FAILURE = "@failure ";
    static final String WARM_UP = "warm-up";
    static final String MEASURE = "measure";
    static final String SENDER = "sender";
    static final String RECEIVER = "receiver";

    private Child() {}

    /** Takes the row's name, the entry's label, the side and the scratch directory. */
    public static void main(String[] args) throws IOException {
        Entry entry = Rows.all().stream()
                .filter(row -> row.name().equals(args[0]))
                .flatMap(row -> row.entries().stream())
                .filter(candidate -> candidate.label().equals(args[1]))
                .findAny()
                .orElseThrow();
        var commands = new LinkedBlockingQueue<String>();
        Thread player = entry.contender().newThread(() -> {
            try {
                play(entry, args[2].equals(SENDER), Path.of(args[3]), commands);
            } catch (IOException | GeneralSecurityException | InterruptedException e) {
                fail(e);
            }
        });
        Thread.setDefaultUncaughtExceptionHandler((thread, cause) -> fail(cause));
        player.setName(args[2]);
        player.start();
        var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            commands.add(line);
        }
        System.exit(0);
    }

    private static void play(Entry entry, boolean sender, Path scratch, BlockingQueue<String> commands)
            throws IOException, GeneralSecurityException, InterruptedException {
        long baselineBytes = Meters.heldBytes();
        Endpoint endpoint = entry.contender().open(entry.shape(), sender, scratch);
        System.out.println(ANSWER + endpoint.address());
        endpoint.connect(commands.take());
        var traffic = new Traffic(endpoint, entry.shape(), sender, baselineBytes);
        var compiler = ManagementFactory.getCompilationMXBean();
        System.out.println(ANSWER + "connected");
        while (true) {
            String[] command = commands.take().split(" ", 2);
            Workload workload = command[0].equals(WARM_UP) ? entry.workload().warmUp() : entry.workload();
            long roundNanos = Long.parseLong(command[1]);
            long compiledMillis = compiler.getTotalCompilationTime();
            var measured = new EnumMap<Figure, Double>(Figure.class);
            measured.putAll(traffic.round(workload, roundNanos));
            measured.put(Figure.COMPILING, (compiler.getTotalCompilationTime() - compiledMillis) * 1e6 / roundNanos);
            String figures = measured.entrySet().stream().map(Object::toString).collect(Collectors.joining(" "));
            System.out.println(ANSWER + figures);
        }
    }

    private static void fail(Throwable cause) {
        cause.printStackTrace();
        System.out.println(FAILURE + cause);
    }
}
