package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.FaultyRelay;
import io.rds4j.fixtures.NumberedStream;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** How sockets share connections, and how nodes find, ping and leave each other. */
class ConnectionsTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    @Test
    void manySocketsShareOneConnection() throws IOException {
        RdsNode left = nodes.node();
        RdsNode right = nodes.node();

        for (int i = 0; i < 20; i++) {
            RdsSocket client = Nodes.bind(left);
            RdsSocket server = Nodes.bind(right);
            Nodes.send(client, Nodes.addressOf(server), "request " + i);
            Nodes.send(server, Nodes.receive(server).source(), "reply " + i);

            assertThat(Nodes.receive(client))
                    .isEqualTo(new Nodes.Received(
                            "reply " + i, Nodes.addressOf(server), right.stats().nodeId(), false));
        }

        assertThat(left.stats().connections()).singleElement().satisfies(connection -> {
            assertThat(connection.destinations()).hasSize(20);
            assertThat(connection.peerNode()).isEqualTo(right.stats().nodeId());
        });
        assertThat(right.stats().counter("connections_opened")).isOne();
        assertThat(right.stats().counter("dials")).isZero();
    }

    @Test
    void aSocketCanTalkToItself() throws IOException {
        RdsSocket socket = Nodes.bind(nodes.node());

        Nodes.send(socket, Nodes.addressOf(socket), "me");

        assertThat(Nodes.receive(socket).source()).isEqualTo(Nodes.addressOf(socket));
    }

    @Test
    void requestsAndRepliesCarryEachOthersAcks() throws Exception {
        RdsNode left = nodes.node(Transport.TCP);
        RdsSocket client = Nodes.bind(left);
        RdsSocket server = Nodes.bind(nodes.node(Transport.TCP));

        for (int i = 0; i < 2_000; i++) {
            Nodes.send(client, Nodes.addressOf(server), "ping");
            Nodes.send(server, Nodes.receive(server).source(), "pong");
            Nodes.receive(client);
        }

        assertThat(left.stats().counter("acks_piggybacked"))
                .isGreaterThan(left.stats().counter("ack_only_frames_sent"));
    }

    @Test
    void aCongestedPortPausesItsSendersAndLosesNothing() throws Exception {
        RdsNode left = nodes.node();
        RdsNode right = nodes.node();
        RdsSocket sender = Nodes.bind(left);
        RdsSocket stalled = Nodes.bind(right);
        RdsSocket healthy = Nodes.bind(right);
        stalled.setReceiveBufferSize(1);
        NumberedStream stream = NumberedStream.uniform(1, 0, 20_000);
        int sent = 0;
        while (sender.trySend(ByteBuffer.wrap(stream.payload(sent)), Nodes.addressOf(stalled))) {
            sent++;
        }
        Await.until(
                "the pause",
                () -> left.stats().connections().stream()
                        .anyMatch(connection -> connection.pausedDestinations().contains(Nodes.addressOf(stalled))));

        Nodes.send(sender, Nodes.addressOf(healthy), "past it");
        assertThat(left.ping(Nodes.addressOf(stalled), Await.DEADLINE)).isPositive();

        assertThat(Nodes.receive(healthy).text()).isEqualTo("past it");
        assertThat(right.stats().sockets())
                .filteredOn(SocketStats::isCongested)
                .extracting(SocketStats::address)
                .containsExactly(Nodes.addressOf(stalled));
        NumberedStream.Checker checker = stream.checker(sent);
        while (!checker.isComplete()) {
            stalled.receive(datagram -> checker.check(datagram.payload()));
        }
    }

    @Test
    void aLargeDatagramThatIsStillArrivingShutsNobodyOut() throws IOException {
        RdsNode node = nodes.node(Transport.TCP);
        RdsSocket receiver = Nodes.bind(node);
        RdsSocket slow = Nodes.bind(nodes.node(Transport.TCP));
        try (FaultyRelay relay = FaultyRelay.to(Nodes.addressOf(receiver))) {
            relay.throttle(100_000);
            slow.send(ByteBuffer.allocate(16 * 1024 * 1024), relay.address());
            Await.until("its memory to be reserved", () -> node.stats().receiveBufferBytes() >= 16 * 1024 * 1024);

            Nodes.send(Nodes.bind(nodes.node(Transport.TCP)), Nodes.addressOf(receiver), "small");

            assertThat(Nodes.receive(receiver).text()).isEqualTo("small");
            assertThat(node.stats().counter("messages_refused")).isZero();
            assertThat(slow.cancelSentTo(relay.address())).isOne();
        }
    }

    @Test
    void aConnectionThatIsOnlyRememberedMakesWayForANewOne() throws IOException {
        RdsNode full = nodes.node(builder -> builder.transport(Transport.TCP).maxConnections(1));
        RdsSocket server = Nodes.bind(full);
        try (FaultyRelay relay = FaultyRelay.to(Nodes.addressOf(server))) {
            Nodes.send(Nodes.bind(nodes.node()), relay.address(), "first");
            Nodes.receive(server);
        }
        Await.until("the link to be lost", () -> full.stats().counter("links_lost") > 0);

        Nodes.send(Nodes.bind(nodes.node()), Nodes.addressOf(server), "second");

        assertThat(Nodes.receive(server).text()).isEqualTo("second");
        assertThat(full.stats().counter("handshakes_rejected")).isZero();
    }

    @Test
    void theNodeAnswersAPingAndNotTheApplication() throws IOException {
        RdsNode pinger = nodes.node();
        RdsNode peer = nodes.node();
        RdsSocket socket = Nodes.bind(peer);

        assertThat(pinger.ping(Nodes.addressOf(socket), Await.DEADLINE)).isPositive();

        assertThat(peer.stats().counter("pings_received")).isPositive();
        assertThat(socket.poll(datagram -> {}, 1)).isZero();
        assertThatThrownBy(() -> pinger.ping(Ports.freeAddress(), Duration.ofMillis(50)))
                .isInstanceOf(SocketTimeoutException.class);
    }

    @Test
    void aClosingNodeSaysGoodbye() throws IOException {
        RdsNode staying = nodes.node();
        RdsNode leaving = nodes.node();
        RdsSocket sender = Nodes.bind(staying);
        RdsSocket receiver = Nodes.bind(leaving);
        Nodes.send(sender, Nodes.addressOf(receiver), "last");
        Nodes.receive(receiver);

        leaving.close();

        sender.flush(Await.DEADLINE);
        Await.until("the connection to end", () -> staying.stats().connections().isEmpty());
        assertThat(staying.stats().counter("links_lost")).isZero();
        assertThat(receiver.isClosed()).isTrue();
        assertThatThrownBy(() -> Nodes.bind(leaving))
                .isInstanceOf(SocketException.class)
                .hasMessageContaining("closed");
    }

    @Test
    void aConnectionOverTheLimitIsRejectedAndTheSenderIsToldWhy() throws IOException {
        RdsNode full = nodes.node(builder -> builder.maxConnections(1));
        RdsSocket server = Nodes.bind(full);
        Nodes.send(Nodes.bind(nodes.node()), Nodes.addressOf(server), "first");
        Nodes.receive(server);
        RdsSocket late = Nodes.bind(nodes.node());
        List<Undelivered> reports = new CopyOnWriteArrayList<>();
        late.onUndelivered(reports::add);

        Nodes.send(late, Nodes.addressOf(server), "second");
        late.close();

        assertThat(reports).singleElement().satisfies(report -> {
            assertThat(report.reason()).isEqualTo(Undelivered.Reason.REJECTED);
            assertThat(report.detail()).contains("maxConnections");
        });
        assertThat(full.stats().counter("handshakes_rejected")).isPositive();
    }
}
