package io.rds4j;

import static io.rds4j.SharedMemoryPeer.open;
import static io.rds4j.SharedMemoryPeer.ownMappings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.LogCapture;
import io.rds4j.fixtures.NumberedStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** When shared memory is chosen, what is said about it, and how much of it is used. */
class SharedMemoryTest {
    @TempDir
    Path directory;

    @AfterEach
    void closedNodesLeaveNothing() throws IOException {
        assertThat(directory).isEmptyDirectory();
        assertThat(ownMappings(directory)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "AUTO, AUTO, the best that both ends have",
        "AUTO, SHARED_MEMORY, the best that both ends have",
        "SHARED_MEMORY, AUTO, the dialler's transport is SHARED_MEMORY",
        "SHARED_MEMORY, SHARED_MEMORY, the dialler's transport is SHARED_MEMORY"
    })
    void bothEndsNameItAndSayWhy(Transport dialling, Transport accepting, String reason) throws IOException {
        try (var sender = open(dialling, directory);
                var receiver = open(accepting, directory)) {
            sender.reach(receiver);

            for (SharedMemoryPeer end : List.of(sender, receiver)) {
                assertThat(end.connection().transport()).isEqualTo(Transport.SHARED_MEMORY);
                assertThat(end.connection().transportReason()).isEqualTo(reason);
                assertThat(end.counter("transport_fallbacks")).isZero();
            }
            assertThat(ownMappings(directory)).hasSize(2);
            assertThat(directory).isEmptyDirectory();
        }
    }

    @Test
    void needsNoSetUp() throws IOException {
        try (var sender = open(RdsNode.builder());
                var receiver = open(RdsNode.builder())) {
            sender.reach(receiver);

            assertThat(sender.connection().transport()).isEqualTo(Transport.SHARED_MEMORY);
        }
    }

    @Test
    void carriesEverySizeAcrossResetLinks() throws Exception {
        NumberedStream stream = NumberedStream.mixed(7, 2 << 20);
        int perLink = 300;
        int total = 4 * perLink;
        try (var sender = open(Transport.SHARED_MEMORY, directory);
                var receiver = open(Transport.SHARED_MEMORY, directory)) {
            FutureTask<Void> sending = new FutureTask<>(() -> {
                sender.send(stream, total, receiver.address());
                return null;
            });
            new Thread(sending).start();
            NumberedStream.Checker checker = stream.checker(total);
            while (!checker.isComplete()) {
                receiver.socket().receive(datagram -> checker.check(datagram.payload()));
                if (checker.count() % perLink == 1) {
                    receiver.node().resetLinks();
                }
            }

            sending.get();
            assertThat(receiver.counter("links_lost")).isPositive();
            assertThat(receiver.counter("protocol_errors") + sender.counter("protocol_errors"))
                    .isZero();
        }
    }

    @Test
    void aLinksMemoryIsReturnedWhenItEnds() throws IOException {
        try (var sender = open(Transport.SHARED_MEMORY, directory);
                var receiver = open(Transport.SHARED_MEMORY, directory)) {
            for (int link = 1; link <= 5; link++) {
                sender.node().resetLinks();
                sender.reach(receiver);

                assertThat(sender.counter("links_opened")).isEqualTo(link);
                assertThat(ownMappings(directory)).hasSize(2);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void autoFallsBackFromAMissingDirectoryAndSaysWhyOnce(boolean atTheDialler) throws IOException {
        Path missing = directory.resolve("missing");
        String why = "cannot use " + missing + ": no such directory";
        try (LogCapture log = LogCapture.of("io.rds4j");
                var sender = open(Transport.AUTO, atTheDialler ? missing : directory);
                var receiver = open(Transport.AUTO, atTheDialler ? directory : missing)) {
            sender.reach(receiver);
            sender.reach(receiver);

            for (SharedMemoryPeer end : List.of(sender, receiver)) {
                assertThat(end.connection().transport()).isEqualTo(Transport.TCP);
                assertThat(end.connection().transportReason()).contains(why);
                assertThat(end.counter("transport_fallbacks")).isOne();
            }
            Await.until("both ends have logged", () -> linesWith(log, why) >= 2);
            assertThat(linesWith(log, why)).isEqualTo(2);
        }
    }

    @Test
    void autoFallsBackWhenTheEndsSeeDifferentFiles(@TempDir Path elsewhere) throws IOException {
        try (var sender = open(Transport.AUTO, directory);
                var receiver = open(Transport.AUTO, elsewhere)) {
            sender.reach(receiver);

            assertThat(sender.connection().transport()).isEqualTo(Transport.TCP);
            assertThat(sender.connection().transportReason()).contains("the two ends do not share");
            assertThat(directory).isEmptyDirectory();
        }
    }

    @Test
    void namedSharedMemoryRefusesToBindWithoutItsDirectory() {
        Path missing = directory.resolve("missing");
        try (RdsNode node = RdsNode.builder()
                .transport(Transport.SHARED_MEMORY)
                .sharedMemoryDirectory(missing)
                .build()) {
            assertThatThrownBy(() -> node.bind(SharedMemoryPeer.ANY_PORT))
                    .isInstanceOf(IOException.class)
                    .hasMessageContainingAll(missing + ": no such directory", "AUTO");
        }
    }

    @Test
    void namedSharedMemoryNeverFallsBack(@TempDir Path elsewhere) throws IOException {
        try (LogCapture log = LogCapture.of("io.rds4j");
                var sender = open(RdsNode.builder()
                        .transport(Transport.SHARED_MEMORY)
                        .sharedMemoryDirectory(directory)
                        .linger(Duration.ZERO));
                var receiver = open(Transport.AUTO, elsewhere)) {
            sender.socket().send(ByteBuffer.allocate(1), receiver.address());

            Await.until(
                    "a warning names the obstacle",
                    () -> log.messages(System.Logger.Level.WARNING).stream()
                            .anyMatch(line -> line.contains("the two ends do not share")));
            assertThat(sender.counter("handshakes_rejected")).isPositive();
            assertThat(sender.counter("links_opened")).isZero();
        }
    }

    @Test
    void thirtyPeersWithTwoLinksEachFitInSixtyFourMegabytes() throws IOException {
        List<SharedMemoryPeer> peers = new ArrayList<>();
        try (var hub = open(Transport.SHARED_MEMORY, directory)) {
            // An address that the peers have not heard from, so that each dials a link of its own.
            var hubAgain = new SharedMemoryPeer(hub.node(), hub.node().bind(SharedMemoryPeer.ANY_PORT));
            for (int i = 0; i < 30; i++) {
                SharedMemoryPeer peer = open(Transport.SHARED_MEMORY, directory);
                peers.add(peer);
                hub.reach(peer);
                peer.reach(hubAgain);
            }

            var bytesByFile = ownMappings(directory).stream()
                    .collect(Collectors.toMap(
                            SharedMemoryPeer.Mapping::inode, SharedMemoryPeer.Mapping::bytes, Math::max));
            assertThat(bytesByFile).hasSize(60);
            assertThat(bytesByFile.values().stream().mapToLong(Long::longValue).sum())
                    .isLessThan(64_000_000);
        } finally {
            peers.forEach(SharedMemoryPeer::close);
        }
    }

    private static long linesWith(LogCapture log, String text) {
        return log.messages().stream().filter(line -> line.contains(text)).count();
    }
}
