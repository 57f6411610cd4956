package io.rds4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.benchmarks.contender.Contender;
import io.rds4j.benchmarks.workload.Figure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** The two JVMs of one entry. They stay alive, warm and asleep between their rounds. No wait for them is unbounded. */
final class Pair {
    private static final List<String> SIDES = List.of(Child.SENDER, Child.RECEIVER);
    private static final int SENDER = 0;
    private static final int RECEIVER = 1;
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(60);

    /** Ten thousand peers take a while to start. */
    private static final long SET_UP_NANOS = TimeUnit.MINUTES.toNanos(3);

    private record Line(int side, String text) {}

    private final List<Process> children = new ArrayList<>();
    private final BlockingQueue<Line> lines = new LinkedBlockingQueue<>();
    private final Path directory;

    Pair(Contender contender, List<String> flags, Path scratch) throws IOException {
        directory = Files.createTempDirectory(scratch, "pair");
        for (String side : SIDES) {
            var command = new ArrayList<String>();
            command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
            flags.forEach(flag -> command.add(flag.replace("{side}", side)));
            command.addAll(List.of(Child.class.getName(), contender.name(), side, directory.toString()));
            Process child = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            children.add(child);
            var reader = new Thread(() -> relay(SIDES.indexOf(side), child));
            reader.setDaemon(true);
            reader.start();
        }
    }

    /** Sets an entry up. What an earlier row has set up in these JVMs stays there, asleep. */
    void open(Row row, Entry entry) throws IOException, InterruptedException {
        String command = Child.OPEN + " " + row.name + " " + entry.label();
        String[] addresses = askBoth(command, command);
        askBoth(addresses[RECEIVER], addresses[SENDER]);
    }

    /** Plays one round, of the kind {@link Child#WARM_UP} or {@link Child#MEASURE}. */
    Map<Figure, Double> round(String kind, double seconds) throws IOException, InterruptedException {
        long roundNanos = (long) (seconds * 1e9);
        ask(RECEIVER, kind + " " + roundNanos, 0);
        String sent = ask(SENDER, kind + " " + roundNanos, roundNanos);
        Map<Figure, Double> figures = Figure.parse(sent + " " + ask(RECEIVER, "the sender is done", 0));
        double datagrams = figures.getOrDefault(Figure.DATAGRAMS, Double.NaN);
        figures.replaceAll((figure, value) -> figure.isPerDatagram() ? value / datagrams : value);
        return figures;
    }

    /** Lets the children exit by themselves first, so that a profiler can write its file. */
    void askToExit() {
        for (Process child : children) {
            try {
                child.getOutputStream().close();
            } catch (IOException alreadyGone) {
                child.destroyForcibly();
            }
        }
    }

    void close() throws InterruptedException {
        askToExit();
        for (Process child : children) {
            child.waitFor(GRACE_NANOS, TimeUnit.NANOSECONDS);
        }
        kill();
    }

    void kill() throws InterruptedException {
        for (Process child : children) {
            child.descendants().forEach(ProcessHandle::destroyForcibly);
            child.destroyForcibly().waitFor(GRACE_NANOS, TimeUnit.NANOSECONDS);
        }
        Scratch.delete(directory);
    }

    private String ask(int side, String command, long expectedNanos) throws IOException, InterruptedException {
        tell(side, command);
        return next(SIDES.get(side), expectedNanos + GRACE_NANOS).text();
    }

    private String[] askBoth(String ofSender, String ofReceiver) throws IOException, InterruptedException {
        tell(SENDER, ofSender);
        tell(RECEIVER, ofReceiver);
        var answers = new String[SIDES.size()];
        for (int i = 0; i < answers.length; i++) {
            Line line = next("set-up", SET_UP_NANOS);
            answers[line.side()] = line.text();
        }
        return answers;
    }

    private void tell(int side, String command) throws IOException {
        children.get(side).getOutputStream().write((command + "\n").getBytes(UTF_8));
        children.get(side).getOutputStream().flush();
    }

    private Line next(String awaited, long patienceNanos) throws IOException, InterruptedException {
        Line line = lines.poll(patienceNanos, TimeUnit.NANOSECONDS);
        if (line == null) {
            throw new IOException(awaited + ": no answer in " + TimeUnit.NANOSECONDS.toSeconds(patienceNanos) + " s");
        }
        if (line.text().startsWith(Child.FAILURE)) {
            throw new IOException(SIDES.get(line.side()) + ": " + line.text().substring(Child.FAILURE.length()));
        }
        return new Line(line.side(), line.text().substring(Child.ANSWER.length()));
    }

    private void relay(int side, Process child) {
        try (var output = child.inputReader(UTF_8)) {
            for (String text; (text = output.readLine()) != null; ) {
                if (text.startsWith(Child.ANSWER) || text.startsWith(Child.FAILURE)) {
                    lines.add(new Line(side, text));
                } else {
                    System.err.println(text);
                }
            }
            lines.add(new Line(side, Child.FAILURE + "exited with status " + child.waitFor()));
        } catch (IOException | InterruptedException e) {
            lines.add(new Line(side, Child.FAILURE + e));
        }
    }
}
