package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.FaultyRelay;
import io.rds4j.fixtures.NumberedStream;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Nothing is lost, repeated or reordered, however often links break. */
class BrokenLinksTest {
    private static final int MIB = 1024 * 1024;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @Test
    void mixedSizesSurviveResetsAtRandomBytesInBothDirections() throws Exception {
        int count = 100_000;
        NumberedStream stream = NumberedStream.mixed(1, 6 * MIB);
        assertThat(IntStream.range(0, count).map(stream::size).summaryStatistics())
                .satisfies(sizes -> {
                    assertThat(sizes.getMin()).isZero();
                    assertThat(sizes.getMax()).isGreaterThan(3 * MIB);
                });
        RdsNode clientNode = nodes.node(Transport.TCP);
        RdsSocket client = Nodes.bind(clientNode);
        RdsSocket server = Nodes.bind(nodes.node(Transport.TCP));
        try (FaultyRelay relay = FaultyRelay.to(Nodes.addressOf(server))) {
            relay.resetAtRandom(2);
            Future<?> sending = nodes.inBackground(() -> sendAll(client, relay.address(), stream, count));

            receiveAll(server, stream, count);
            sending.get();

            assertThat(relay.resets(FaultyRelay.Direction.TO_TARGET)).isPositive();
            assertThat(relay.resets(FaultyRelay.Direction.TO_CLIENT)).isPositive();
            assertThat(relay.earlyResets()).isPositive();
            assertThat(clientNode.stats().counter("messages_taken_back")).isPositive();
            assertThat(clientNode.stats().counter("datagrams_acknowledged")).isEqualTo(count);
            assertThat(server.poll(datagram -> {}, 1)).isZero();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"TCP", "SHARED_MEMORY"})
    void trafficBothWaysSurvivesResetsAtBothEnds(Transport transport) throws Exception {
        int count = 50_000;
        NumberedStream stream = NumberedStream.mixed(3, MIB);
        List<RdsNode> ends = List.of(nodes.node(transport), nodes.node(transport));
        List<RdsSocket> sockets = List.of(Nodes.bind(ends.get(0)), Nodes.bind(ends.get(1)));
        List<Future<?>> tasks = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            RdsNode node = ends.get(i);
            RdsSocket socket = sockets.get(i);
            InetSocketAddress peer = Nodes.addressOf(sockets.get(1 - i));
            tasks.add(nodes.inBackground(() -> sendAll(socket, peer, stream, count)));
            tasks.add(nodes.inBackground(() -> {
                NumberedStream.Checker checker = stream.checker(count);
                while (!checker.isComplete()) {
                    socket.receive(datagram -> checker.check(datagram.payload()));
                    if (checker.count() % 1_000 == 1) {
                        node.resetLinks();
                    }
                }
            }));
        }
        for (Future<?> task : tasks) {
            task.get();
        }

        for (RdsNode end : ends) {
            assertThat(end.stats().counter("links_lost")).isGreaterThan(2);
            assertThat(end.stats().counter("protocol_errors")).isZero();
            assertThat(end.stats().connections()).hasSizeBetween(1, 2);
        }
    }

    private static void sendAll(RdsSocket from, SocketAddress to, NumberedStream stream, int count) throws IOException {
        for (int i = 0; i < count; i++) {
            byte[] payload = stream.payload(i);
            from.send(new DatagramPacket(payload, payload.length, to));
        }
        from.flush(Await.DEADLINE);
    }

    private static void receiveAll(RdsSocket socket, NumberedStream stream, int count) throws IOException {
        NumberedStream.Checker checker = stream.checker(count);
        DatagramPacket packet = new DatagramPacket(new byte[stream.maxBytes()], stream.maxBytes());
        while (!checker.isComplete()) {
            socket.receive(packet);
            checker.check(packet);
        }
    }
}
