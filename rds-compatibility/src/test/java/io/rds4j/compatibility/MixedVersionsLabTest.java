package io.rds4j.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Lab;
import java.io.File;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Release 0.1.0, with its own native library, meets this version on Soft-RoCE. Ours comes from rds-rdma-native. */
@Tag("lab")
class MixedVersionsLabTest {
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    @Test
    void datagramsAndRemoteMemoryCrossBothWays(@TempDir Path noLibraries) {
        String oldClassPath = Version.RELEASE_JAR + File.pathSeparator + CLASS_PATH;
        String old = Lab.java(oldClassPath, Version.RELEASE_JAR.getParent(), RdmaPeerMain.class, "4000", "4001");
        String current = "JAVA_TOOL_OPTIONS=-Djava.io.tmpdir=$TMPDIR "
                + Lab.java(CLASS_PATH, noLibraries, RdmaPeerMain.class, "4001", "4000");

        Lab.Result result = Lab.run(Lab.softRoceGuest().command(old + " & " + current + " && wait $!"));

        assertThat(result.exitCode()).isZero();
        assertThat(result.lines())
                .filteredOn(line -> line.startsWith("passed with "))
                .hasSize(2)
                .filteredOn(line -> line.contains(Version.RELEASE_JAR.toString()))
                .hasSize(1);
    }
}
