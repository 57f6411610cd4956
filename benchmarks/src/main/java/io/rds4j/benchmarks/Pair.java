package io.rds4j.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.benchmarks.workload.Figure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** The two JVMs of one entry. They stay alive, warm and asleep between their rounds. No wait for them is unbounded. */
final class Pair {
    private static final List<String> SIDES = List.of(Child.SENDER, Child.RECEIVER);
    /** The heap is touched in advance, or contenders that allocate would be timed taking page faults. */
    private static final List<String> COMMON_FLAGS =
            List.of("-Xms160m", "-Xmx1g", "-Xmn96m", "-XX:+AlwaysPreTouch", "-XX:MaxDirectMemorySize=4g");

    private static final long GRACE_SECONDS = 20;

    private record Line(int side, String text) {}

    private final List<Process> children = new ArrayList<>();
    private final BlockingQueue<Line> lines = new LinkedBlockingQueue<>();

    void start(Row row, Entry entry, List<String> extraFlags, Path scratch) throws IOException, InterruptedException {
        for (String side : SIDES) {
            var command = new ArrayList<String>();
            command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
            command.addAll(COMMON_FLAGS);
            command.addAll(entry.contender().jvmFlags(entry.shape(), scratch));
            extraFlags.forEach(flag -> command.add(flag.replace("{side}", side)));
            command.addAll(List.of(Child.class.getName(), row.name(), entry.label(), side, scratch.toString()));
            Process child = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            children.add(child);
            var reader = new Thread(() -> relay(SIDES.indexOf(side), child));
            reader.setDaemon(true);
            reader.start();
        }
        String[] addresses = answers(0);
        tell(0, addresses[1]);
        tell(1, addresses[0]);
        answers(0);
    }

    /** Plays one round, of the kind {@link Child#WARM_UP} or {@link Child#MEASURE}. */
    Map<Figure, Double> round(String kind, double seconds) throws IOException, InterruptedException {
        long roundNanos = (long) (seconds * 1e9);
        tell(1, kind + " " + roundNanos);
        tell(0, kind + " " + roundNanos);
        var figures = new EnumMap<Figure, Double>(Figure.class);
        for (String item : String.join(" ", answers(roundNanos)).split(" ", -1)) {
            String[] parts = item.split("=", 2);
            figures.merge(Figure.valueOf(parts[0]), Double.valueOf(parts[1]), Double::sum);
        }
        double datagrams = figures.getOrDefault(Figure.DATAGRAMS, Double.NaN);
        figures.computeIfPresent(Figure.ALLOCATED, (figure, total) -> total / datagrams);
        figures.computeIfPresent(Figure.ACK_ONLY, (figure, total) -> total / datagrams);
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

    void awaitExit() throws InterruptedException {
        for (Process child : children) {
            child.waitFor(GRACE_SECONDS, TimeUnit.SECONDS);
        }
        kill();
    }

    void kill() throws InterruptedException {
        for (Process child : children) {
            child.destroyForcibly().waitFor(GRACE_SECONDS, TimeUnit.SECONDS);
        }
    }

    private void tell(int side, String command) throws IOException {
        children.get(side).getOutputStream().write((command + "\n").getBytes(UTF_8));
        children.get(side).getOutputStream().flush();
    }

    private String[] answers(long expectedNanos) throws IOException, InterruptedException {
        long deadlineNanos = System.nanoTime() + expectedNanos + TimeUnit.SECONDS.toNanos(GRACE_SECONDS);
        var answers = new String[SIDES.size()];
        for (int i = 0; i < answers.length; i++) {
            Line line = lines.poll(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
            if (line == null) {
                String late = i == 0 ? "both sides" : SIDES.get(answers[0] == null ? 0 : 1);
                throw new IOException(late + ": no answer " + GRACE_SECONDS + " s after it was due");
            }
            if (line.text().startsWith(Child.FAILURE)) {
                throw new IOException(
                        SIDES.get(line.side()) + ": " + line.text().substring(Child.FAILURE.length()));
            }
            answers[line.side()] = line.text().substring(Child.ANSWER.length());
        }
        return answers;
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
