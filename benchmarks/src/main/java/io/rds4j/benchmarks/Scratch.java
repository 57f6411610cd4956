package io.rds4j.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.concurrent.TimeUnit;

/** The directory of a run. It goes, with every child JVM, when this JVM exits. */
final class Scratch {
    private Scratch() {}

    /** In memory if possible, because Aeron maps its buffers from there. */
    static Path create() throws IOException {
        Path memory = Path.of("/dev/shm");
        Path parent = Files.isWritable(memory) ? memory : Path.of(System.getProperty("java.io.tmpdir"));
        Path scratch = Files.createTempDirectory(parent, "rds4j-benchmark");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            ProcessHandle.current().descendants().toList().forEach(child -> {
                child.destroyForcibly();
                child.onExit().completeOnTimeout(child, 5, TimeUnit.SECONDS).join();
            });
            delete(scratch);
        }));
        return scratch;
    }

    static void delete(Path directory) {
        if (!Files.exists(directory)) {
            return;
        }
        try (var paths = Files.walk(directory)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(path);
            }
        } catch (IOException e) {
            System.err.println("Could not delete " + directory + ": " + e);
        }
    }
}
