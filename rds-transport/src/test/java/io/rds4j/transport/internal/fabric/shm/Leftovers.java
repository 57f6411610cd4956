package io.rds4j.transport.internal.fabric.shm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What this process still holds of a directory's files, as Linux tells it. */
final class Leftovers {
    private Leftovers() {}

    static void assertNone(Path directory) throws IOException {
        assertThat(directory).isEmptyDirectory();
        assertThat(mappings(directory)).isEmpty();
        assertThat(descriptors(directory)).isEmpty();
    }

    static List<String> mappings(Path directory) throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains(directory + "/"))
                .toList();
    }

    static List<Path> descriptors(Path directory) throws IOException {
        List<Path> open = new ArrayList<>();
        for (Path descriptor : list(Path.of("/proc/self/fd"))) {
            try {
                open.add(Files.readSymbolicLink(descriptor));
            } catch (NoSuchFileException ignored) {
                // Closed since, as the listing's own is.
            }
        }
        return open.stream().filter(target -> target.startsWith(directory)).toList();
    }

    static List<Path> list(Path directory) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.toList();
        }
    }
}
