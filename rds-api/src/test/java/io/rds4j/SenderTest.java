package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static io.rds4j.Nodes.bind;
import static io.rds4j.Nodes.receive;
import static io.rds4j.Nodes.send;
import static io.rds4j.Outcomes.LONG;
import static io.rds4j.Outcomes.assertUndelivered;
import static io.rds4j.Outcomes.bytes;
import static io.rds4j.Undelivered.Reason.PEER_LOST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Outcomes.Events;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.FaultyRelay;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An address that was learnt from a datagram leads to its sender, or fails. */
class SenderTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final InetSocketAddress address = Ports.freeAddress();

    @Fabric.OnEach
    void aSenderNeverReachesASuccessorOfItsNodeOrAnother(Fabric fabric) throws Exception {
        RdsSocket server = bind(nodes.node(fabric::configure));
        List<Undelivered> reports = new CopyOnWriteArrayList<>();
        server.onUndelivered(reports::add);
        RdsNode node = nodes.node(fabric::configure);
        RdsSocket client = bind(node, address);
        SocketAddress first = introduce(client, addressOf(server), server);
        assertThat(introduce(client, addressOf(server), server))
                .isEqualTo(first)
                .hasSameHashCodeAs(first);
        server.sendAsync(bytes("reply"), first, LONG).get();
        assertThat(receive(client).text()).isEqualTo("reply");

        client.close();
        client = bind(node, address);
        SocketAddress second = introduce(client, addressOf(server), server);
        assertThat(second).isNotEqualTo(first);
        assertLost(server.sendAsync(bytes("for the first"), first, LONG));
        Events.of(server, first).next(false);
        assertNextIsFromTheAddress(server, client);

        node.close();
        client = bind(nodes.node(fabric::configure), address);
        send(server, second, "for the second");
        Await.until("the report", () -> !reports.isEmpty());
        assertThat(reports.get(0).reason()).isEqualTo(PEER_LOST);
        assertThat(introduce(client, addressOf(server), server)).isNotIn(first, second);
        assertUndelivered(server.sendAsync(bytes("for the second"), second, LONG), PEER_LOST, false);
        assertNextIsFromTheAddress(server, client);
    }

    @Test
    void anotherSocketOfTheNodeMayAnswer() throws Exception {
        RdsNode node = nodes.node();
        RdsSocket server = bind(node);
        RdsSocket client = bind(nodes.node());
        SocketAddress sender = introduce(client, addressOf(server), server);

        send(bind(node), sender, "from a neighbour");
        assertThat(receive(client).text()).isEqualTo("from a neighbour");
        send(bind(nodes.node()), sender, "from another node");
        assertThat(receive(client).text()).isEqualTo("from another node");
    }

    @Test
    void aReplyToAClientThatHasLeftDoesNotReachWhoeverHasItsPortOnOurSideOfARelay() throws Exception {
        RdsNode node = nodes.node(Fabric.TCP::configure);
        RdsSocket server = bind(node, address);
        RdsNode leaving = nodes.node(Fabric.TCP::configure);
        RdsSocket client = bind(leaving, new InetSocketAddress("127.0.0.2", address.getPort()));
        try (FaultyRelay relay = FaultyRelay.to(address)) {
            SocketAddress sender = introduce(client, relay.address(), server);
            send(client, relay.address(), "hello");
            InetSocketAddress source = receive(server).source();
            leaving.close();
            Await.until(
                    "the link has gone",
                    () -> node.stats().connections().stream().noneMatch(ConnectionStats::isUp));

            assertUndelivered(server.sendAsync(bytes("reply"), source, LONG), PEER_LOST, false);
            assertUndelivered(server.sendAsync(bytes("reply"), sender, LONG), PEER_LOST, false);
            assertThat(server.poll(datagram -> {}, 1)).isZero();
        }
    }

    @Test
    void anExchangeWorksThroughARelayThatBreaksItsLinks() throws Exception {
        RdsExchange.over(bind(nodes.node(Fabric.TCP::configure), address))
                .onRequest(Runnable::run, (request, sender) -> request);
        RdsExchange client =
                RdsExchange.over(bind(nodes.node(Fabric.TCP::configure), new InetSocketAddress("127.0.0.2", 0)));
        try (FaultyRelay relay = FaultyRelay.to(address)) {
            for (int i = 0; i < 5; i++) {
                assertThat(client.request(bytes("call " + i), relay.address(), LONG)
                                .get())
                        .isEqualTo(bytes("call " + i));
                assertThat(relay.cutAll()).isPositive();
            }
        }
    }

    private void assertNextIsFromTheAddress(RdsSocket server, RdsSocket client) throws IOException {
        send(server, address, "for whoever is there");
        assertThat(receive(client).text()).isEqualTo("for whoever is there");
    }

    private static void assertLost(Future<?> fate) {
        assertThatThrownBy(fate::get).hasMessageContaining("PEER_LOST");
    }

    private static SocketAddress introduce(RdsSocket client, SocketAddress to, RdsSocket server) throws IOException {
        send(client, to, "hello");
        AtomicReference<SocketAddress> sender = new AtomicReference<>();
        server.receive(datagram -> sender.set(datagram.sender()));
        return sender.get();
    }
}
