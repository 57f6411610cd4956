package io.rds4j.benchmarks;

import io.rds4j.benchmarks.contender.Contender;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The rds4j that a pair of JVMs runs on: this one, whose name is empty, or another that is given by its class path. */
record Build(String name, String classPath) {
    static final Build THIS = new Build("", "");
    static final String SEPARATOR = ":";

    /** The name of the other build in a result's label, if there is one. */
    static Optional<String> nameIn(String label) {
        int end = label.indexOf(SEPARATOR);
        return end < 0 ? Optional.empty() : Optional.of(label.substring(0, end));
    }

    String label(Entry entry) {
        return name.isEmpty() ? entry.label() : name + SEPARATOR + entry.label();
    }

    String classPathFor(Contender contender) {
        var entries = new ArrayList<String>(name.isEmpty() ? List.of() : List.of(classPath));
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            // Aeron bundles Agrona 2, which must hide our Agrona from Aeron, and be hidden from us.
            if (new File(entry).getName().startsWith("aeron-all")) {
                if (contender.isAeron()) {
                    entries.add(0, entry);
                }
            } else if (name.isEmpty() || !isOfThisBuild(Path.of(entry))) {
                entries.add(entry);
            }
        }
        return String.join(File.pathSeparator, entries);
    }

    private static boolean isOfThisBuild(Path entry) {
        return Files.isDirectory(entry)
                ? !Files.exists(entry.resolve("io/rds4j/benchmarks"))
                : entry.getFileName().toString().startsWith("rds-");
    }
}
