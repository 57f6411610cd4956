package io.rds4j;

import static io.rds4j.SharedMemoryPeer.mappings;
import static io.rds4j.SharedMemoryPeer.ownMappings;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.NumberedStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shared memory with another process that dies, stops or goes wrong. */
class SharedMemoryFaultTest {
    private static final Duration NEVER_IN_A_TEST = Duration.ofHours(1);

    /** Twice what a ring holds. */
    private static final NumberedStream BACKLOG = NumberedStream.fixed(3, 50_000);

    private static final int BACKLOG_DATAGRAMS = 21;

    @TempDir
    Path directory;

    private ChildJvm echo;
    private InetSocketAddress echoAddress;

    @BeforeEach
    void startEcho() {
        echo = ChildJvm.start(SharedMemoryPeer.class, directory.toString());
        echoAddress = SharedMemoryPeer.awaitAddress(echo);
    }

    @AfterEach
    void stopEcho() {
        echo.close();
    }

    @Test
    void aKilledPeerIsNoticedWithoutATimeoutAndLeavesNothing() throws IOException {
        try (var peer = link(NEVER_IN_A_TEST)) {
            echo.kill();

            Await.until("the link is lost", () -> peer.counter("links_lost") == 1);
            assertThat(ownMappings(directory)).isEmpty();
            assertThat(directory).isEmptyDirectory();
        }
    }

    @Test
    void aStoppedPeerCarriesOnWithItsRing() throws IOException {
        try (var peer = link(NEVER_IN_A_TEST)) {
            echo.pause();
            peer.send(BACKLOG, BACKLOG_DATAGRAMS, echoAddress);
            Await.until(
                    "frames wait for room in the ring", () -> peer.connection().sendRingUsed() > 0);

            echo.resume();

            peer.expect(BACKLOG, BACKLOG_DATAGRAMS);
            assertThat(peer.counter("links_opened")).isOne();
        }
    }

    @Test
    void aPeerThatStopsForTooLongKeepsItsMappingAndGetsANewLink() throws IOException {
        try (var peer = link(Duration.ofMillis(500))) {
            echo.pause();
            var mapped = mappings(echo.pid(), directory);
            long silentBefore = peer.counter("links_silent");
            peer.send(BACKLOG, BACKLOG_DATAGRAMS, echoAddress);
            Await.until("the link is given up", () -> peer.counter("links_silent") > silentBefore);
            assertThat(ownMappings(directory)).isEmpty();
            assertThat(mappings(echo.pid(), directory)).hasSize(1).isEqualTo(mapped);

            echo.resume();

            peer.expect(BACKLOG, BACKLOG_DATAGRAMS);
            assertThat(peer.connection().transport()).isEqualTo(Transport.SHARED_MEMORY);
            assertThat(peer.counter("links_opened")).isGreaterThan(1);
        }
    }

    @Test
    void aScribbledRingCostsThatLinkAndNothingElse() throws IOException {
        try (var peer = link(NEVER_IN_A_TEST);
                var bystander = SharedMemoryPeer.open(Transport.SHARED_MEMORY, directory)) {
            peer.reach(bystander);
            echo.pause();
            scribbleOverTheEchosMapping();

            peer.send(BACKLOG, BACKLOG_DATAGRAMS, echoAddress);
            Await.until("the scribble is found", () -> peer.counter("protocol_errors") == 1);
            echo.resume();

            peer.expect(BACKLOG, BACKLOG_DATAGRAMS);
            peer.reach(bystander);
            assertThat(peer.counter("links_lost")).isOne();
            assertThat(bystander.counter("links_lost")).isZero();
        }
    }

    private SharedMemoryPeer link(Duration silenceTimeout) throws IOException {
        SharedMemoryPeer peer = SharedMemoryPeer.open(RdsNode.builder()
                .transport(Transport.SHARED_MEMORY)
                .sharedMemoryDirectory(directory)
                .silenceTimeout(silenceTimeout));
        peer.reachEcho(echoAddress);
        peer.send(BACKLOG, 1, echoAddress); // Gets room granted, which a stopped peer cannot do.
        peer.expect(BACKLOG, 1);
        assertThat(ownMappings(directory)).hasSize(1);
        return peer;
    }

    /** The file has no name any more, so this writes as the child would: through its address space. */
    private void scribbleOverTheEchosMapping() throws IOException {
        SharedMemoryPeer.Mapping mapping = mappings(echo.pid(), directory).get(0);
        byte[] noise = new byte[(int) mapping.bytes()];
        new Random(5).nextBytes(noise);
        try (RandomAccessFile memory = new RandomAccessFile("/proc/" + echo.pid() + "/mem", "rw")) {
            memory.seek(mapping.address());
            memory.write(noise);
        }
    }
}
