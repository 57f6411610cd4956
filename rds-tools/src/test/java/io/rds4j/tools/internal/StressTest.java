package io.rds4j.tools.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.ChildJvm;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import org.junit.jupiter.api.Test;

class StressTest {
    private final int port = Invocation.freeBasePort();

    @Test
    void aLocalRunVerifiesEverythingWhileItsLinksAreCut() {
        Invocation run = Invocation.of("stress --local -T 2 -t 2 -d 8 -q 100K -a 1K --reset -p " + port);

        assertThat(run.status()).as(run.err()).isZero();
        assertThat(run.lines()).hasSize(7);
        assertThat(run.lines().get(0))
                .isEqualToIgnoringWhitespace("tsks tx/s rx/s tx+rx K/s mbi K/s mbo K/s tx us/c rtt us cpu %");
        assertThat(run.lines().get(3)).matches(" +2( +[\\d.]+){8} +\\(average\\)");
        assertThat(run.lines().get(4)).startsWith("rtt us: p50 ");
        assertThat(run.lines().get(5))
                .matches("[1-9]\\d* messages received in order and verified; [1-9]\\d* links lost");
        assertThat(run.lines().get(6)).startsWith("transport shared-memory");
    }

    @Test
    void remoteMemoryIsReadAndWrittenAndVerifiedWhileLinksAreCut() {
        Invocation run =
                Invocation.of("stress --local -T 2 -d 4 -D 100K -o -z --reset --json --transport tcp -p " + port);

        assertThat(run.status()).as(run.err()).isZero();
        assertThat(run.lines())
                .singleElement()
                .asString()
                .contains("\"type\":\"summary\"", "\"rxPerSecond\":0.00", "\"verified\":true", "\"transport\":\"tcp\"")
                .containsPattern("\"messagesReceived\":([4-9]|\\d{2,}),")
                .containsPattern("\"linksLost\":[1-9]");
    }

    @Test
    void aPassiveSideServesOneRunWithTheActiveSidesSettings() {
        try (ChildJvm passive = startPassive()) {
            Invocation run = Invocation.of("stress -s 127.0.0.2 -r 127.0.0.3 -T 1 -t 2 -v -p " + port);

            assertThat(run.status()).as(run.err()).isZero();
            assertThat(passive.awaitExit()).as(passive.output()).isZero();
            assertThat(passive.output())
                    .containsPattern("\n +2 .*\\(average\\)")
                    .contains("and verified");
        }
    }

    @Test
    void aPassiveSideThatDiesFailsTheRun() {
        try (ChildJvm passive = startPassive();
                ChildJvm active = ChildJvm.start(Rds.class, "stress", "-s", "127.0.0.2", "-p", String.valueOf(port))) {
            active.awaitLine("tsks");
            passive.kill();

            assertThat(active.awaitExit()).isEqualTo(1);
            assertThat(active.output()).contains("ended the run early");
        }
    }

    @Test
    void aPassiveSideRefusesWhatIsNoPlan() throws IOException {
        try (ChildJvm passive = startPassive();
                Socket stranger = new Socket(InetAddress.getByName("127.0.0.2"), port)) {
            stranger.getOutputStream().write(new byte[59]);

            assertThat(passive.awaitExit()).isEqualTo(1);
            assertThat(passive.output()).contains("it sent no plan", "the same -p at both ends");
        }
    }

    private ChildJvm startPassive() {
        ChildJvm passive = ChildJvm.start(Rds.class, "stress", "-r", "127.0.0.2", "-p", String.valueOf(port));
        passive.awaitLine("waiting");
        return passive;
    }
}
