package io.rds4j.installed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.rds4j.fixtures.Await;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;

/** A command that a user has typed into a terminal. Its standard output and standard error are kept apart. */
final class Program implements AutoCloseable {
    private final String name;
    private final File output;
    private final File errors;
    private final Process process;

    Program(ProcessBuilder command, Path outputFolder) throws IOException {
        name = String.join(" ", command.command());
        output = outputFolder.resolve("output").toFile();
        errors = outputFolder.resolve("errors").toFile();
        process = command.redirectOutput(output).redirectError(errors).start();
    }

    String output() {
        return contentOf(output, UTF_8);
    }

    String errors() {
        return contentOf(errors, UTF_8);
    }

    void type(String line) throws IOException {
        process.getOutputStream().write((line + "\n").getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    void awaitLine(String line) {
        Await.until(
                name + " prints " + line,
                () -> !process.isAlive() || output().lines().anyMatch(line::equals));
        assertThat(output().lines()).as(this::toString).contains(line);
    }

    /** Ctrl-D. */
    int endInput() throws IOException, InterruptedException {
        process.getOutputStream().close();
        return awaitExit();
    }

    /** SIGTERM, which a JVM treats as it does Ctrl-C. */
    void stop() throws InterruptedException {
        process.destroy();
        awaitExit();
    }

    int awaitExit() throws InterruptedException {
        return process.waitFor();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public String toString() {
        return name + "\n" + output() + errors();
    }
}
