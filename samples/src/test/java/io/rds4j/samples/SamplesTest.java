package io.rds4j.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.ChildJvm;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class SamplesTest {
    @Test
    void clusterLosesNothingWhileItsLinksAreReset() {
        assertThat(run(Cluster.class))
                .contains("100%", "1,000,000 datagrams in")
                .containsPattern("through [1-9]\\d+ resets");
    }

    @Test
    void aStalledClientDoesNotFreezeTheServer() {
        assertThat(run(StalledClient.class)).containsPattern("while [1-9]\\d* to the stalled one");
    }

    @Test
    void undeliveredJobsGoToTheStandby() {
        assertThat(run(UndeliveredReports.class)).contains("Job 4, TIMED_OUT");
    }

    @Test
    void theEventLoopWaitsForRoomWithoutBlocking() {
        assertThat(run(EventLoop.class)).containsPattern("waited for room [1-9]");
    }

    @Test
    void aPeerPullsABlockAndTakesTickets() {
        assertThat(run(RemoteMemory.class)).contains("Pulled 16 MiB", "Took 1000 tickets");
    }

    @Test
    void theScriptListsTheSamplesAndNotTheirParts() throws Exception {
        Process script = new ProcessBuilder("./run").start();

        assertThat(new String(script.getInputStream().readAllBytes(), UTF_8).lines())
                .contains("  cluster", "  event-loop", "  stalled-client", "  undelivered-reports")
                .doesNotContain("  cluster-member");
        assertThat(script.waitFor()).isZero();
    }

    @Test
    void theScriptRefusesAnUnknownName() throws Exception {
        Process script = new ProcessBuilder("./run", "clutser").start();

        assertThat(new String(script.getErrorStream().readAllBytes(), UTF_8)).contains("clutser", "one of: cluster");
        assertThat(script.waitFor()).isEqualTo(2);
    }

    private static String run(Class<?> sample) {
        try (ChildJvm jvm = ChildJvm.of(sample)
                .jvmFlags("-Duser.language=en", "-Duser.country=US")
                .start()) {
            assertThat(jvm.awaitExit(Duration.ofMinutes(3))).as(jvm::output).isZero();
            jvm.awaitLine("PASS");
            return jvm.output();
        }
    }
}
