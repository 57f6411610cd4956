package io.rds4j.tools.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InfoTest {
    private static final String DIRECTORY = "rds4j.statsDirectory";

    @TempDir
    Path directory;

    @BeforeEach
    void lookInTheDirectory() {
        System.setProperty(DIRECTORY, directory.toString());
    }

    @AfterEach
    void forgetTheDirectory() {
        System.clearProperty(DIRECTORY);
    }

    @Test
    void itShowsWhichPortIsCongestedEvenWhenTheJvmIsFrozenAndClearsItsFileOnceItIsDead() {
        try (ChildJvm child = startFlooder()) {
            String port = child.awaitLine("reader ").replace("reader ", "");
            String[] rows = {
                "127.0.0.1 +" + port + " +- +0 +\\d+ +\\d+ +0 +[1-9]\\d+ +yes",
                "127.0.0.1 +127.0.0.1 +" + port + " .*C +TCP +[1-9]\\d* +\\d+ +\\d+ +[1-9]\\d+ +" + port
                        + " +the dial.*",
                "127.0.0.1 +" + port + " +[1-9]\\d* +[1-9]\\d+ +yes",
                "127.0.0.1 +\\d+ +127.0.0.1 +" + port + " +[1-9]\\d+ +its reader is not keeping up",
                "127.0.0.1 +\\d+ +127.0.0.1 +" + port + " +[1-9]\\d+ +\\d+ +room +\\d+ +-",
                "ports_paused +[1-9]\\d*"
            };
            awaitRows("info", rows);

            child.pause();
            awaitRows("info " + child.pid(), "HUNG: .*");
            awaitRows("info " + child.pid(), rows);
            assertThat(Invocation.of("info -k").out())
                    .contains("RDS Sockets:", "BoundAddr")
                    .doesNotContain("Counters:", "RDS Connections:");
            assertThat(Invocation.of("info -n -c --json").lines())
                    .singleElement()
                    .asString()
                    .contains("\"pid\":" + child.pid(), "\"hung\":true", "\"PausedBy\":\"" + port, "\"dials\":1");
            assertThat(Invocation.of("info " + (child.pid() + 1)).status()).isEqualTo(1);

            child.kill();
            assertThat(directory).isNotEmptyDirectory();
            Invocation afterDeath = Invocation.of("info");
            assertThat(afterDeath.status()).isEqualTo(1);
            assertThat(afterDeath.err()).contains("no node in " + directory, "run this as the node's user");
            assertThat(directory).isEmptyDirectory();
        }
    }

    @Test
    void itShowsWhatAFrozenPeerHasNotAcknowledged() throws IOException {
        try (ChildJvm peer = startFlooder();
                RdsNode node = RdsNode.builder()
                        .silenceTimeout(Await.DEADLINE)
                        .linger(Duration.ZERO)
                        .build()) {
            int port = Integer.parseInt(peer.awaitLine("writer ").replace("writer ", ""));
            InetSocketAddress to = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
            RdsSocket socket = node.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            socket.send(ByteBuffer.allocate(1), to);
            socket.flush(Await.DEADLINE);
            peer.pause();
            socket.send(ByteBuffer.allocate(1234), to);

            awaitRows("info -t", "127.0.0.1 +" + socket.getLocalPort() + " +127.0.0.1 +" + port + " +2 +1 +1 +1234");
            socket.close();
        }
    }

    @Test
    void watchingAddsRates() {
        try (ChildJvm node = startFlooder()) {
            node.awaitLine("reader ");
            try (ChildJvm info =
                    ChildJvm.start(Rds.class, "-D" + DIRECTORY + "=" + directory, "info", "-c", "--watch")) {
                Await.until(
                        "rates",
                        () -> Pattern.compile("PerSecond\n(?s:.*)\nlinks_lost +0 +0\n")
                                .matcher(info.output())
                                .find());
                assertThat(info.isAlive()).isTrue();
            }
        }
    }

    @Test
    void aStartingNodeClearsAwayDeadOnesFiles() throws IOException {
        Path dead = Files.writeString(directory.resolve("rds4j-stats-1-dead"), "left behind");
        try (ChildJvm node = startFlooder()) {
            Await.until("the file to go", () -> !Files.exists(dead));
            assertThat(node.isAlive()).isTrue();
        }
    }

    private ChildJvm startFlooder() {
        return ChildJvm.of(Flooder.class)
                .jvmFlags("-D" + DIRECTORY + "=" + directory)
                .start();
    }

    private static void awaitRows(String commandLine, String... rows) {
        for (String row : rows) {
            Await.until(
                    "a row like " + row,
                    () -> Invocation.of(commandLine).lines().stream().anyMatch(line -> line.matches(row)));
        }
    }

    /** A node with one socket that never reads, and one that sends to it for ever. */
    static final class Flooder {
        public static void main(String[] args) throws IOException {
            InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
            RdsNode node = RdsNode.builder().transport(Transport.TCP).build();
            RdsSocket reader = node.bind(anyPort);
            RdsSocket writer = node.bind(anyPort);
            System.out.println("reader " + reader.getLocalPort());
            System.out.println("writer " + writer.getLocalPort());
            while (!reader.isClosed()) {
                writer.send(ByteBuffer.allocate(100_000), reader.getLocalSocketAddress());
            }
        }
    }
}
