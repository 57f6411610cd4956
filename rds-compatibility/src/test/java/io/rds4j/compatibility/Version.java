package io.rds4j.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.ChildJvm;
import io.rds4j.tools.internal.Rds;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The two versions of rds4j that meet in these tests, and how a JVM comes to run each. */
enum Version {
    /** Release 0.1.0, whose command-line jar holds the whole library. */
    OLD,
    /** This checkout. */
    NEW;

    static final Path RELEASE_JAR = Path.of("target/release/rds.jar").toAbsolutePath();

    Version other() {
        return this == OLD ? NEW : OLD;
    }

    ChildJvm.Builder jvm(Class<?> mainClass) {
        var jvm = ChildJvm.of(mainClass).jvmFlags("-XX:TieredStopAtLevel=1");
        if (this == OLD) {
            assertThat(RELEASE_JAR).as("what build-release makes").exists();
            jvm.classPath(RELEASE_JAR + File.pathSeparator + System.getProperty("java.class.path"));
            if (Runtime.version().feature() >= 24) {
                jvm.jvmFlags("--sun-misc-unsafe-memory-access=allow");
            }
        }
        return jvm;
    }

    /** What this version's {@code rds} command prints. */
    String rds(Path statsDirectory, String... arguments) {
        List<String> all = new ArrayList<>(List.of("-Drds4j.statsDirectory=" + statsDirectory));
        all.addAll(List.of(arguments));
        try (ChildJvm rds = jvm(Rds.class).start(all.toArray(String[]::new))) {
            assertThat(rds.awaitExit()).as(rds::output).isZero();
            return rds.output();
        }
    }
}
