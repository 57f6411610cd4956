package io.rds4j.transport.internal.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DirectMemoryTest {
    private static final String FLAG = "-XX:MaxDirectMemorySize=7m";
    private static final String SEEN = "limit " + 7 * 1024 * 1024;

    @ParameterizedTest
    @ValueSource(strings = {FLAG, "@FILE", "-XX:VMOptionsFile=FILE"})
    void theFlagIsFoundOnTheCommandLineOrInAFile(String argument, @TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("options"), FLAG);

        assertThat(outputOf(ChildJvm.of(Asks.class).jvmFlags(argument.replace("FILE", file.toString()))))
                .contains(SEEN);
    }

    @ParameterizedTest
    @ValueSource(strings = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"})
    void theFlagIsFoundInAVariable(String variable) {
        assertThat(outputOf(ChildJvm.of(Asks.class).prefix("env", variable + "=" + FLAG)))
                .contains(SEEN);
    }

    @Test
    void withoutTheFlagItIsTheHeapAndNoBeanIsLoaded() {
        ChildJvm.Builder plain = ChildJvm.of(Asks.class)
                .prefix("env", "-u", "JAVA_TOOL_OPTIONS", "-u", "JDK_JAVA_OPTIONS", "-u", "_JAVA_OPTIONS")
                .jvmFlags("-verbose:class");

        assertThat(outputOf(plain)).contains("as the heap").doesNotContain("sun.management");
    }

    private static String outputOf(ChildJvm.Builder builder) {
        try (ChildJvm child = builder.start()) {
            assertThat(child.awaitExit()).as(child.output()).isZero();
            return child.output();
        }
    }

    static final class Asks {
        public static void main(String[] args) {
            long limit = DirectMemory.limitBytes();
            System.out.println("limit " + limit + (limit == Runtime.getRuntime().maxMemory() ? ", as the heap" : ""));
        }
    }
}
