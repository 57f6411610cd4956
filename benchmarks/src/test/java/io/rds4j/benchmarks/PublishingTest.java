package io.rds4j.benchmarks;

import static io.rds4j.benchmarks.ReportTest.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rds4j.benchmarks.workload.Figure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From rounds to the results file, and from there into the docs. */
class PublishingTest {
    private static final String README = "before\n<!-- summary -->\nstale\n<!-- /summary -->\nafter\n";

    @TempDir
    Path project;

    private ResultsFile file;

    @BeforeEach
    void writeDocs() throws IOException {
        file = new ResultsFile(project.resolve("results"));
        Files.writeString(project.resolve("README.md"), README);
        Files.createDirectory(project.resolve("docs"));
        Files.writeString(project.resolve("docs/benchmarks.md"), README + "<!-- figures -->\n<!-- /figures -->\n");
    }

    @Test
    void theLastWholeBlockOfARowCounts() throws IOException {
        file.append(stream("", 1));
        Files.writeString(file.path(), "\nrow\tstream-64\t\nround\trds-tcp\tRA", StandardOpenOption.APPEND);
        assertThat(file.read().get("stream-64").results().get(0).sorted(Figure.RATE))
                .containsExactly(1);

        file.append(stream("", 3, 2));
        assertThat(file.read().get("stream-64").results().get(0).sorted(Figure.RATE))
                .containsExactly(2, 3);
    }

    @Test
    void aFailureIsKeptOnOneLine() throws IOException {
        Outcome outcome = stream("", 1);
        outcome.results().get(0).fail("two\nlines");
        file.append(outcome);

        assertThat(file.read().get("stream-64").results().get(0).failure()).isEqualTo("two lines");
    }

    @Test
    void aDamagedFileIsRefusedWithItsLines() throws IOException {
        Files.writeString(file.path(), "row\tstream-64\t\nround\trds-tcp\tfast\nend\n");

        assertThatIOException().isThrownBy(file::read).withMessageContaining("Lines 1 to 3");
    }

    @Test
    void onlyWhatIsBetweenTheMarkersChanges() throws IOException {
        file.append(stream("", 10, 11, 12, 13, 14));
        new Publisher(file.read()).publish(project);
        String readme = Files.readString(project.resolve("README.md"));

        assertThat(readme)
                .startsWith("before\n<!-- summary -->\n")
                .endsWith("<!-- /summary -->\nafter\n")
                .containsPattern("rds4j on TCP\\*\\* +\\| 12 ")
                .doesNotContain("stale");
        assertThat(Files.readString(project.resolve("docs/benchmarks.md")))
                .containsPattern("rds-tcp / aeron-udp +\\| 12 +\\| 8 +\\| 1.5 +\\| at least 1 +\\| held")
                .contains("Not measured: `stream-1k`");
        new Publisher(file.read()).publish(project);
        assertThat(project.resolve("README.md")).hasContent(readme);
    }

    @Test
    void aShortenedRunIsNotPublished() throws IOException {
        for (Outcome outcome : List.of(stream("", 1, 2), stream(Plan.ALTERED + " --warm-up 0", 1, 2, 3, 4, 5))) {
            file.append(outcome);

            assertThatIOException()
                    .isThrownBy(() -> new Publisher(file.read()).publish(project))
                    .withMessageContaining("stream-64 was not measured as the docs describe");
            assertThat(project.resolve("README.md")).hasContent(README);
        }
    }

    @Test
    void aPageWithoutMarkersStopsEverything() throws IOException {
        file.append(stream("", 1, 2, 3, 4, 5));
        Files.writeString(project.resolve("docs/benchmarks.md"), README);

        assertThatIOException()
                .isThrownBy(() -> new Publisher(file.read()).publish(project))
                .withMessageContaining("needs the lines <!-- figures -->");
        assertThat(project.resolve("README.md")).hasContent(README);
    }

    private static Outcome stream(String setting, double... ours) {
        return new Outcome(
                Rows.named("stream-64").orElseThrow(),
                setting,
                List.of(result("rds-tcp", ours), result("aeron-udp-shared", 8, 8, 8, 8, 8)));
    }
}
