package io.rds4j.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real JVMs play one very short round. That shows that the rows run and yield figures, and nothing about speed. */
class SmokeTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({
        "early-64k, aeron-ipc-invoker",
        "callers, rds-shm",
        "cold-start, udp",
        "heartbeat, rds-tcp-bulk-back",
        "many-peers, rds-tcp-10",
        "call-64, rds-exchange-tcp",
        "netty-round-trip, rds-netty-tcp",
        "jgroups-uperf, rds-jgroups-tcp"
    })
    void aRowYieldsItsFigures(String row, String contender) throws IOException {
        assertThat(run("--rows", row, "--contenders", contender)).isZero();

        assertThat(results(row)).singleElement().satisfies(result -> {
            assertThat(result.label()).isEqualTo(contender);
            for (var figure : Rows.named(row).orElseThrow().figures) {
                assertThat(result.median(figure)).as(figure.heading()).isFinite();
            }
        });
    }

    @Test
    void anotherBuildRunsBesideThisOneAndASecondRunGoesOnWhereTheFirstEnded() throws IOException {
        String build = Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.contains("aeron-all") && new File(entry).exists())
                .collect(Collectors.joining(File.pathSeparator, "twin=", ""));
        assertThat(run("--rows", "stream-1k,stream-64k", "--contenders", "rds-tcp", "--build", build))
                .isZero();
        String written = Files.readString(file());
        assertThat(results("stream-64k")).extracting(Result::label).containsExactly("rds-tcp", "twin:rds-tcp");
        assertThat(results("stream-64k")).noneMatch(Result::failed);

        assertThat(run("--rows", "stream-1k", "--contenders", "rds-tcp", "--build", build))
                .isZero();
        assertThat(file()).hasContent(written);
    }

    @Test
    void aContenderThatDiesFailsTheRun() throws IOException {
        assertThat(run("--rows", "burst-2", "--contenders", "udp", "-J-XX:+NoSuchFlag"))
                .isOne();

        assertThat(results("burst-2")).singleElement().matches(Result::failed);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"--rows=none", "--contenders=none", "--build=a b=.", "--build=old=/no/such.jar", "--publish"})
    void aMistakeIsRefusedBeforeAnythingRuns(String flag) {
        assertThat(run(flag)).isEqualTo(2);

        assertThat(file()).doesNotExist();
    }

    private int run(String... flags) {
        var all = new ArrayList<>(List.of(flags));
        all.addAll(List.of(
                "--rounds=1", "--seconds=0.05", "--warm-up=0", "-J-XX:TieredStopAtLevel=1", "--results=" + file()));
        return Benchmark.run(all.toArray(String[]::new));
    }

    private List<Result> results(String row) throws IOException {
        return new ResultsFile(file()).read().get(row).results();
    }

    private Path file() {
        return directory.resolve("results");
    }
}
