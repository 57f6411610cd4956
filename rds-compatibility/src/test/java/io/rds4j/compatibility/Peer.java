package io.rds4j.compatibility;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** A JVM of one version that runs {@link PeerMain}, which lists the commands. */
final class Peer implements AutoCloseable {
    final ChildJvm jvm;

    Peer(Version version, Path statsDirectory, String... jvmFlags) {
        jvm = version.jvm(PeerMain.class)
                .jvmFlags("-Drds4j.statsDirectory=" + statsDirectory)
                .jvmFlags(jvmFlags)
                .start();
        assertThat(jvm.awaitLine("library ").contains("/target/release/"))
                .as("whether it runs the release")
                .isEqualTo(version == Version.OLD);
    }

    /** Runs a command, and returns its answer. */
    String call(String command, Object... arguments) {
        return start(command, arguments).await();
    }

    /** Starts a command. Several may run at once, if their names differ. */
    Answer start(String command, Object... arguments) {
        int firstLine = (int) jvm.output().lines().count();
        jvm.sendLine(command + Arrays.stream(arguments).map(each -> " " + each).collect(joining()));
        return () -> await(command + ": ", firstLine);
    }

    long counter(String name) {
        return Long.parseLong(call("counter", name));
    }

    private String await(String prefix, int firstLine) {
        try {
            Await.until("it answers", () -> !answers(prefix, firstLine).isEmpty() || !jvm.isAlive());
        } catch (AssertionError late) {
            throw new AssertionError("No \"" + prefix + "\" in time:\n" + jvm.output(), late);
        }
        List<String> answers = answers(prefix, firstLine);
        if (answers.isEmpty()) {
            throw new AssertionError("It ended with status " + jvm.awaitExit() + ":\n" + jvm.output());
        }
        return answers.get(0).substring(prefix.length());
    }

    private List<String> answers(String prefix, int firstLine) {
        return jvm.output()
                .lines()
                .skip(firstLine)
                .filter(line -> line.startsWith(prefix))
                .toList();
    }

    @Override
    public void close() {
        jvm.close();
    }

    /** The outcome of a command that has been started. */
    interface Answer {
        String await();
    }
}
