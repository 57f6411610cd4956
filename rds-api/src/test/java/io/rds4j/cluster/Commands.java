package io.rds4j.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.fixtures.ChildJvm;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How a test drives a child: a line with a name and numbers goes in, and a line with numbers comes back. */
final class Commands {
    private static final String DONE = "done";

    private Commands() {}

    /** A child's side. What it throws ends the child, and so fails the test with the child's output. */
    interface Handler {
        List<Long> execute(String name, int[] arguments) throws Exception;
    }

    static List<Long> run(ChildJvm child, String name, int... arguments) {
        begin(child, name, arguments);
        return awaitResult(child);
    }

    static void begin(ChildJvm child, String name, int... arguments) {
        child.sendLine(
                name + Arrays.stream(arguments).mapToObj(each -> " " + each).collect(Collectors.joining()));
    }

    static List<Long> awaitResult(ChildJvm child) {
        return afterFirstWord(child.awaitLine(DONE)).map(Long::valueOf).toList();
    }

    /** Obeys until the input ends, so that no child outlives a test run that was killed. */
    static void serve(Handler handler) {
        try (BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                int[] arguments =
                        afterFirstWord(line).mapToInt(Integer::parseInt).toArray();
                List<Long> result = handler.execute(line.split(" ", 2)[0], arguments);
                System.out.println(
                        DONE + result.stream().map(each -> " " + each).collect(Collectors.joining()));
            }
        } catch (Exception | AssertionError failure) {
            Thread self = Thread.currentThread();
            self.getUncaughtExceptionHandler().uncaughtException(self, failure);
        }
        Runtime.getRuntime().halt(1); // An exit would linger.
    }

    private static Stream<String> afterFirstWord(String line) {
        return Arrays.stream(line.split(" ", -1)).skip(1);
    }
}
