package io.rds4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.benchmarks.contender.Contender;
import io.rds4j.benchmarks.workload.CpuMeter;
import io.rds4j.benchmarks.workload.Figure;
import io.rds4j.benchmarks.workload.Scenario;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** One JVM of a {@link Pair}. It answers each line that it reads, and ends with its input, so it outlives no harness. */
final class Child {
    /** Marks answers, since JVM flags may print to the same stream. */
    static final String ANSWER = "@answer ";

    static final String FAILURE = "@failure ";
    static final String OPEN = "open";
    static final String WARM_UP = "warm-up";
    static final String MEASURE = "measure";
    static final String SENDER = "sender";
    static final String RECEIVER = "receiver";

    /** A scenario may silence {@code System.out}. */
    private static final PrintStream ANSWERS = System.out;

    private final BlockingQueue<String> commands = new LinkedBlockingQueue<>();
    private final boolean sender;
    private final Path scratch;

    private Child(boolean sender, Path scratch) {
        this.sender = sender;
        this.scratch = scratch;
    }

    /** Takes the contender, the side and the scratch directory. */
    public static void main(String[] args) throws IOException {
        var child = new Child(args[1].equals(SENDER), Path.of(args[2]));
        Thread.setDefaultUncaughtExceptionHandler((thread, cause) -> fail(cause));
        Thread player = Contender.valueOf(args[0]).newThread(child::obey);
        player.setName(args[1]);
        player.start();
        var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            child.commands.add(line);
        }
        System.exit(0);
    }

    private void obey() {
        try {
            Scenario.Player player = new Scenario.Player() {};
            while (true) {
                String[] words = commands.take().split(" ", -1);
                if (words[0].equals(OPEN)) {
                    player = open(words[1], words[2]);
                } else {
                    play(player, Long.parseLong(words[1]), words[0].equals(WARM_UP));
                }
            }
        } catch (Exception e) {
            fail(e);
        }
    }

    private Scenario.Player open(String rowName, String label) throws Exception {
        Entry entry = Rows.named(rowName).orElseThrow().entries.stream()
                .filter(candidate -> candidate.label().equals(label))
                .findAny()
                .orElseThrow();
        Scenario.Player player =
                entry.scenario().open(new Scenario.Seat(entry.contender(), entry.shape(), sender, scratch));
        answer(player.address());
        player.connect(commands.take());
        answer("connected");
        return player;
    }

    /** The receiver's round lies around the sender's: it says when it is ready, and is told when the sender is done. */
    private void play(Scenario.Player player, long roundNanos, boolean warmUp) throws Exception {
        var figures = new EnumMap<Figure, Double>(Figure.class);
        var meter = new CpuMeter();
        if (!sender) {
            answer("ready");
        }
        long startNanos = System.nanoTime();
        figures.putAll(player.play(roundNanos, warmUp));
        if (!sender) {
            commands.take();
        }
        double elapsedNanos = (double) (System.nanoTime() - startNanos);
        CpuMeter.Reading cpu = meter.read();
        figures.put(sender ? Figure.SENDER_CPU : Figure.RECEIVER_CPU, cpu.totalNanos() / elapsedNanos);
        figures.put(Figure.COMPILING, cpu.compilingNanos() / elapsedNanos);
        figures.put(Figure.CPU_EACH, cpu.totalNanos() / 1e3);
        if (sender) {
            figures.put(Figure.SENDER_CPU_EACH, cpu.totalNanos() / 1e3);
        }
        answer(Figure.format(figures));
    }

    private static void answer(String text) {
        ANSWERS.println(ANSWER + text);
    }

    private static void fail(Throwable cause) {
        cause.printStackTrace();
        ANSWERS.println(FAILURE + cause);
    }
}
