package io.rds4j.installed;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A user's Maven project, outside the checkout. It gets rds4j from the local repository, and runs on this JDK. */
final class Project {
    static final String VERSION = System.getProperty("project.version");
    static final Path REPOSITORY = Path.of(System.getProperty("maven.repo.local"));
    static final Path LIBRARY_JAR = installed("rds-api", "");

    private final Path folder;

    Project(Path folder) {
        assertThat(LIBRARY_JAR)
                .as("the installed jar, which must be this build's: run `mvn install -Pcompatibility`")
                .hasSameBinaryContentAs(Path.of("../rds-api/target").resolve(LIBRARY_JAR.getFileName()));
        this.folder = folder;
    }

    static Path installed(String artifact, String suffix) {
        return REPOSITORY.resolve(Path.of("io/rds4j", artifact, VERSION, artifact + "-" + VERSION + suffix + ".jar"));
    }

    void save(String path, String text) throws IOException {
        Files.createDirectories(folder.resolve(path).getParent());
        Files.writeString(folder.resolve(path), text);
    }

    /** Starts a line of shell in the project's folder. */
    Program start(String commandLine) throws IOException {
        String javaHome = System.getProperty("java.home");
        var shell = new ProcessBuilder("sh", "-c", "exec " + commandLine).directory(folder.toFile());
        shell.environment().put("JAVA_HOME", javaHome);
        shell.environment().put("PATH", javaHome + "/bin" + File.pathSeparator + System.getenv("PATH"));
        shell.environment().put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -Dmaven.repo.local=" + REPOSITORY);
        return new Program(shell, Files.createTempDirectory(folder, "output"));
    }

    /** Runs others' code, which must succeed, and returns what it printed. What it warns of is its own business. */
    String build(String commandLine) throws Exception {
        try (Program tool = start(commandLine)) {
            assertThat(tool.awaitExit()).as(tool::toString).isZero();
            return tool.output();
        }
    }

    /** Runs a program, which must succeed with nothing on standard error, and returns what it printed. */
    String run(String commandLine) throws Exception {
        try (Program program = start(commandLine)) {
            assertThat(program.awaitExit()).as(program::toString).isZero();
            assertThat(program.errors()).isEmpty();
            return program.output();
        }
    }
}
