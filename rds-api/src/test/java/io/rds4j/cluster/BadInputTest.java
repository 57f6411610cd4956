package io.rds4j.cluster;

import static io.rds4j.Nodes.addressOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Nodes;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.transport.internal.wire.Header;
import io.rds4j.transport.internal.wire.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Bad input costs its sender the link and nothing else: a client on the same port never notices. */
class BadInputTest {
    private static final int MIB = 1 << 20;
    private static final Duration SHORT = Duration.ofMillis(300);

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @RegisterExtension
    final Cluster cluster = new Cluster();

    private RdsNode serverNode;
    private RdsNode clientNode;
    private RdsSocket server;
    private RdsSocket client;
    private long linksLostAtStart;

    interface Input {
        void writeTo(RawPeer peer) throws IOException;
    }

    static Stream<Arguments> inputs() {
        byte[] noise = new byte[4096];
        new Random(1).nextBytes(noise);
        byte[] hugeLength = {0x7f, -1, -1, -1};
        return Stream.of(
                input("an SSH banner", peer -> peer.write("SSH-2.0-OpenSSH_9.6\r\n".getBytes(UTF_8))),
                input("random bytes", peer -> peer.write(noise)),
                input("random bytes for frames", peer -> peer.link().write(noise)),
                input("a huge handshake", peer -> peer.write(new byte[] {'R', 'D', 'S', '4', 0, 1, -1, -1})),
                input("a huge frame", peer -> peer.link().write(hugeLength)),
                input("a message of 4 GiB", peer -> peer.link().frame(peer.firstMessage(-1), noise)),
                input("a frame longer than its message", peer -> peer.link().frame(peer.firstMessage(1), noise)),
                input(
                        "a huge packed message",
                        peer -> peer.link().frame(peer.firstMessage(8 * MIB).kind(Kind.PACKED), noise)),
                input(
                        "a huge packed datagram",
                        peer -> peer.link()
                                .frame(peer.firstMessage(hugeLength.length).kind(Kind.PACKED), hugeLength)),
                input(
                        "a skipped message",
                        peer -> peer.link().frame(peer.firstMessage(0).sequence(2))),
                input("a forged ack", peer -> peer.link().frame(new Header().ack(1))),
                input("a forged ack in the handshake", peer -> peer.attach(1)),
                input("forged credits", peer -> peer.link().frame(new Header().credit(255))));
    }

    @AfterEach
    void theClientNeverNoticed() throws IOException {
        exchange();
        assertThat(clientNode.stats().counter("links_lost")).isEqualTo(linksLostAtStart);
        assertThat(server.poll(datagram -> {}, 1)).isZero();
        assertThat(serverNode.stats().receiveBufferBytes()).isZero();
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("inputs")
    void onlyThatLinkClosesAndNothingIsAllocated(String name, Input input) throws IOException {
        start(Patient.builder(Transport.TCP));
        long directBytes = Usage.directBytes();
        long heapBytes = Usage.nodeAllocatedBytes();
        RawPeer peer = newPeer();

        input.writeTo(peer);

        peer.awaitClosedByNode();
        assertThat(serverNode.stats().counter("protocol_errors")).as(name).isOne();
        assertThat(Usage.directBytes() - directBytes).isLessThan(MIB);
        assertThat(Usage.nodeAllocatedBytes() - heapBytes).isLessThan(4L * MIB);
    }

    @Test
    void aMessageOverTheLimitIsRefusedBeforeAnythingIsAllocated() throws IOException {
        start(Patient.builder(Transport.TCP));
        long directBytes = Usage.directBytes();
        RawPeer peer = newPeer().link();

        peer.frame(peer.firstMessage(Integer.MAX_VALUE), new byte[1]);

        Cluster.awaitCounter(serverNode, "messages_refused", 1);
        assertThat(Usage.directBytes() - directBytes).isLessThan(MIB);
    }

    @Test
    void aMessageThatIsNeverFinishedGivesItsMemoryBack() throws IOException {
        start(Patient.builder(Transport.TCP).silenceTimeout(Duration.ofSeconds(2)));
        RawPeer peer = beginLargeMessage();

        peer.awaitClosedByNode();
        assertThat(serverNode.stats().counter("links_silent")).isOne();
        assertThat(serverNode.stats().counter("protocol_errors")).isZero();
    }

    @Test
    void aLargeMessageThatStallsDoesNotHoldUpItsPort() throws IOException {
        start(Patient.builder(Transport.TCP));
        RawPeer peer = beginLargeMessage();

        Await.until("it is charged", () -> serverNode.stats().receiveBufferBytes() >= 16 * MIB);
        client.setSendBufferSize(16 * MIB);
        Numbers.send(client, addressOf(server), 0, 6_000);
        Cluster.awaitCounter(serverNode, "ports_paused", 1);
        Numbers.expect(server, 0, 6_000);
        peer.close();
        Cluster.awaitCounter(serverNode, "links_lost", 1);
    }

    @Test
    void halfAHandshakeIsAbandonedInTime() throws IOException {
        start(Patient.builder(Transport.TCP).handshakeTimeout(SHORT));
        long abandoned = serverNode.stats().counter("handshakes_abandoned");
        List<RawPeer> peers = List.of(newPeer(), newPeer(), newPeer());

        peers.get(0).write(Arrays.copyOf(RawPeer.hello(), 20));
        peers.get(1).write(RawPeer.hello());
        peers.get(2).attach(0);

        for (RawPeer peer : peers) {
            peer.awaitClosedByNode();
        }
        assertThat(serverNode.stats().counter("handshakes_abandoned")).isEqualTo(abandoned + peers.size());
    }

    @Test
    void aCrowdOfSilentConnectionsLocksNobodyOut() throws IOException {
        start(Patient.builder(Transport.TCP));
        long directBytes = Usage.directBytes();
        RawPeer oldest = newPeer();

        for (int i = 0; i < 1_100; i++) {
            newPeer();
        }

        oldest.awaitClosedByNode();
        assertThat(serverNode.stats().counter("handshakes_abandoned")).isPositive();
        assertThat(Usage.directBytes() - directBytes).isLessThan(MIB);
        RdsSocket newcomer = Nodes.bind(nodes.node(Transport.TCP));
        Numbers.send(newcomer, addressOf(server), 0, 100);
        Numbers.expect(server, 0, 100);
    }

    private void start(RdsNode.Builder serverSettings) throws IOException {
        serverNode = nodes.node(defaults -> serverSettings);
        clientNode = nodes.node(defaults -> Patient.builder(Transport.TCP));
        server = Nodes.bind(serverNode);
        client = Nodes.bind(clientNode);
        exchange();
        linksLostAtStart = clientNode.stats().counter("links_lost");
    }

    private void exchange() throws IOException {
        Numbers.send(client, addressOf(server), 0, 100);
        Numbers.send(server, Numbers.expect(server, 0, 100).source(), 0, 100);
        Numbers.expect(client, 0, 100);
        server.flush(Await.DEADLINE);
    }

    /** A node refuses a large message that comes unasked unless it has the buffer already, so the client sends one first. */
    private RawPeer beginLargeMessage() throws IOException {
        client.send(ByteBuffer.allocate(16 * MIB), addressOf(server));
        server.receive(datagram -> {});
        RawPeer peer = newPeer().link();
        peer.frame(peer.firstMessage(16 * MIB), new byte[1]);
        return peer;
    }

    private RawPeer newPeer() throws IOException {
        return cluster.add(new RawPeer(addressOf(server)));
    }

    private static Arguments input(String name, Input input) {
        return Arguments.of(name, input);
    }
}
