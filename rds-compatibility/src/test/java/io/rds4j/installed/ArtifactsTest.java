package io.rds4j.installed;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The jars that Maven gives an application work with no flag, and print nothing on standard error. */
class ArtifactsTest {
    private static final String OURS = "target/classes:target/dependency";
    private static final List<String> ALL_IS_WELL =
            List.of("TCP carried both datagrams", "SHARED_MEMORY carried both datagrams", "JMX shows 1 socket");

    @TempDir
    static Path folder;

    private static Project project;

    @BeforeAll
    static void buildTheApplication() throws Exception {
        project = new Project(folder);
        project.build("cp -R '" + Path.of("src/test/application").toAbsolutePath() + "/.' .");
        project.build("mvn -B -q -Drds4j.version=" + Project.VERSION + " compile");
    }

    @Test
    void theLibraryBringsOnlyJcToolsAndAnnotations() {
        assertThat(Stream.of(folder.resolve("target/dependency").toFile().list())
                        .map(jar -> jar.replaceFirst("-[\\d.]+jar$", "")))
                .containsExactlyInAnyOrder("rds-api", "jctools-core", "jctools-core-jdk11", "jspecify");
    }

    @ParameterizedTest
    @ValueSource(strings = {"agrona-1.23.1.jar", "agrona-2.6.0.jar"})
    void anApplicationKeepsItsOwnAgrona(String jar) throws Exception {
        String agrona = "target/agrona/" + jar;
        for (String launch : List.of(
                "-cp '" + agrona + ":" + OURS + "/*' application.Main",
                "-cp '" + OURS + "/*:" + agrona + "' application.Main",
                "-p " + agrona + ":" + OURS + " --add-modules ALL-MODULE-PATH -m application/application.Main")) {
            assertThat(project.run("java " + launch).lines())
                    .containsAll(ALL_IS_WELL)
                    .contains("Agrona comes from " + jar);
        }
    }

    @Test
    void jlinkTakesTheJarsAsTheyAre() throws Exception {
        project.build("jlink -p " + OURS + " --add-modules application --output target/image");

        assertThat(project.run("target/image/bin/java -m application/application.Main")
                        .lines())
                .containsAll(ALL_IS_WELL);
    }

    @Test
    void theCommandRunsFromItsJar() throws Exception {
        String rds = "java -jar '" + Project.installed("rds-tools", "-all") + "' ";

        assertThat(project.run(rds + "--version")).contains(Project.VERSION);
        assertThat(project.run(rds + "stress --local -T 1 -z -v")).containsIgnoringCase("shared");
    }

    /** The descriptor is written by hand, and a module that it lacks fails only on the module path. */
    @Test
    void theDescriptorRequiresEveryModuleThatTheClassesUse() throws Exception {
        Path plain = Files.copy(Project.LIBRARY_JAR, folder.resolve("plain.jar"));
        try (FileSystem jar = FileSystems.newFileSystem(plain)) {
            Files.delete(jar.getPath("module-info.class"));
        }
        String[] classPath = System.getProperty("java.class.path").split(File.pathSeparator, -1);
        String others = String.join(
                File.pathSeparator,
                Stream.of(classPath)
                        .filter(entry -> entry.matches(".*/(?!rds-|agrona)[^/]*\\.jar"))
                        .toList());
        var summary = new StringWriter();
        var printer = new PrintWriter(summary, true);
        ToolProvider.findFirst("jdeps")
                .orElseThrow()
                .run(printer, printer, "-s", "--multi-release", "17", "-cp", others, plain.toString());

        List<String> used = summary.toString()
                .lines()
                .map(line -> line.replace("plain.jar -> ", ""))
                .filter(what ->
                        !what.equals("not found")) // Agrona's old name stays beside constants that were inlined.
                .map(what -> what.endsWith(".jar") ? descriptorOf(Path.of(what)).name() : what)
                .toList();
        assertThat(used).contains("java.base", "micrometer.core");
        assertThat(descriptorOf(Project.LIBRARY_JAR).requires())
                .map(ModuleDescriptor.Requires::name)
                .containsAll(used);
    }

    private static ModuleDescriptor descriptorOf(Path jar) {
        return ModuleFinder.of(jar).findAll().iterator().next().descriptor();
    }
}
