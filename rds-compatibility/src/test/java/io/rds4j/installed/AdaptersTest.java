package io.rds4j.installed;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each adapter is an artifact of its own, which works in a project that names only it and its framework. */
class AdaptersTest {
    @TempDir
    Path folder;

    /** The program is one file that prints PASS. A module is given where the framework lets jlink make an image. */
    @ParameterizedTest(name = "{0} with {1}")
    @CsvSource({
        "rds-netty, io.netty:netty-transport:4.1.137.Final, src/test/adapters/NettyHello.java,",
        "rds-netty, io.netty:netty-transport:4.2.21.Final, src/test/adapters/NettyHello.java, io.rds4j.netty",
        "rds-jgroups, org.jgroups:jgroups:5.5.7.Final, src/test/adapters/JGroupsHello.java,",
    })
    void aProgramRunsOnTheInstalledJars(String adapter, String framework, Path program, String module)
            throws Exception {
        Project project = new Project(folder);
        project.save("pom.xml", Files.readString(Path.of("src/test/adapters/pom.xml")));
        project.save(program.getFileName().toString(), Files.readString(program));
        project.build("mvn -B -q -Drds4j.version=" + Project.VERSION + " -Dadapter=" + adapter
                + framework.replaceFirst(
                        "(.*):(.*):(.*)", " -Dframework.group=$1 -Dframework.artifact=$2 -Dframework.version=$3")
                + " org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies");

        assertThat(project.build("java -cp 'target/dependency/*' " + program.getFileName()))
                .contains("PASS");

        if (module != null) {
            project.build("jlink -p target/dependency --add-modules jdk.compiler," + module + " --output image");
            assertThat(project.build("image/bin/java " + program.getFileName())).contains("PASS");
        }
    }
}
