package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.ScriptedDevice;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The ways in which a process can come by DiSNI and its library, on a host with the scripted device. */
@Tag("lab")
class RdmaLoadingLabTest {
    private static final String EXPORT = "--add-exports=java.base/sun.nio.ch=";
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    @TempDir
    static Path folder;

    @BeforeAll
    static void build() throws IOException {
        ScriptedDevice.build(folder);
    }

    @Test
    void theLibraryIsLoadedFromAJarAndLeavesNoFile(@TempDir Path temporary) throws IOException {
        Path jar = jarOf(Files.readAllBytes(folder.resolve("libdisni.so")));

        assertThat(link(CLASS_PATH + File.pathSeparator + jar, EXPORT + "ALL-UNNAMED", "-Djava.io.tmpdir=" + temporary))
                .startsWith("link: RDMA");
        assertThat(temporary).isDirectoryNotContaining("glob:**.so");
    }

    @Test
    void aLibraryThatCannotBeLoadedLeavesAutoOnTcp() throws IOException {
        assertThat(link(CLASS_PATH + File.pathSeparator + jarOf(new byte[100]), EXPORT + "ALL-UNNAMED"))
                .startsWith("link: TCP")
                .contains("libdisni.so cannot be loaded");
    }

    @Test
    void aTemporaryFolderThatCannotBeWrittenIsNamed() throws IOException {
        String classPath = CLASS_PATH + File.pathSeparator + jarOf(new byte[100]);

        assertThat(link(classPath, EXPORT + "ALL-UNNAMED", "-Djava.io.tmpdir=/dev/null"))
                .startsWith("link: TCP")
                .contains("set java.io.tmpdir");
    }

    @Test
    void onTheModulePathTheExportToDisniWorks() {
        assertThat(linkWithDisniAsAModule(EXPORT + "disni")).startsWith("link: RDMA");
    }

    @Test
    void onTheModulePathTheClassPathsFlagIsCorrected() {
        assertThat(linkWithDisniAsAModule(EXPORT + "ALL-UNNAMED"))
                .startsWith("link: TCP")
                .contains(EXPORT + "disni");
    }

    private static String linkWithDisniAsAModule(String export) {
        var isDisni = Stream.of(CLASS_PATH.split(File.pathSeparator))
                .collect(Collectors.partitioningBy(
                        entry -> entry.endsWith("disni-2.1.jar"), Collectors.joining(File.pathSeparator)));
        return link(
                isDisni.get(false),
                "--module-path=" + isDisni.get(true),
                "--add-modules=disni",
                "-Djava.library.path=" + folder,
                export);
    }

    private static String link(String classPath, String... flags) {
        try (ChildJvm child = ChildJvm.of(RdmaMissingTest.Auto.class)
                .prefix("env", "SYSFS_PATH=" + folder)
                .classPath(classPath)
                .jvmFlags(flags)
                .start()) {
            String line = child.awaitLine("link: ");
            assertThat(child.awaitExit()).isZero();
            return line;
        }
    }

    private static Path jarOf(byte[] library) throws IOException {
        Path jar = Files.createTempFile(folder, "native", ".jar");
        try (var out = new JarOutputStream(Files.newOutputStream(jar))) {
            out.putNextEntry(new JarEntry("META-INF/native/linux-" + System.getProperty("os.arch") + "/libdisni.so"));
            out.write(library);
        }
        return jar;
    }
}
