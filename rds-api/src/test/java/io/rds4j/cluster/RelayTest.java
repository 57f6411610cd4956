package io.rds4j.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Nodes;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.FaultyRelay;
import io.rds4j.fixtures.NumberedStream;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Relays and address translation hide who is where, and break links without telling both ends. */
class RelayTest {
    private static final Duration SILENCE = Duration.ofSeconds(1);

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @RegisterExtension
    final Cluster cluster = new Cluster();

    @ParameterizedTest
    @EnumSource
    void aHalfOpenLinkIsNoticedAndResumed(FaultyRelay.Side dropped) throws Exception {
        RdsNode clientNode =
                nodes.node(defaults -> Patient.builder(Transport.TCP).silenceTimeout(SILENCE));
        RdsNode serverNode = nodes.node(defaults -> Patient.builder(Transport.TCP));
        RdsSocket client = Nodes.bind(clientNode, behindNat(2, 0));
        RdsSocket server = Nodes.bind(serverNode);
        FaultyRelay relay = cluster.relayTo(server);
        Numbers.send(client, relay.address(), 0, 10);
        InetSocketAddress source = Numbers.expect(server, 0, 10).source();

        assertThat(relay.drop(dropped)).isOne();
        Numbers.send(client, relay.address(), 10, 1_000);
        Numbers.send(server, source, 0, 1_000);

        assertThat(Numbers.expect(server, 10, 1_000).source()).isEqualTo(source);
        assertThat(Numbers.expect(client, 0, 1_000).source()).isEqualTo(relay.address());
        client.flush(Await.DEADLINE);
        server.flush(Await.DEADLINE);
        assertThat(serverNode.stats().counter("links_lost")).isPositive();
        assertThat(serverNode.stats().counter("connections_opened")).isOne();
        assertThat(clientNode.stats().counter(dropped == FaultyRelay.Side.TARGET ? "links_silent" : "links_lost"))
                .isPositive();
        Await.until("the half-open connection is closed", () -> relay.openConnections() == 1);
    }

    @Test
    void anIdleClientNoticesAHalfOpenLinkThatOnlyTheServerNeeds() throws Exception {
        RdsNode clientNode = nodes.node(defaults ->
                Patient.builder(Transport.TCP).silenceTimeout(SILENCE).deliveryTimeout(Duration.ofSeconds(3)));
        RdsSocket client = Nodes.bind(clientNode, behindNat(2, 0));
        RdsSocket server = Nodes.bind(nodes.node(defaults -> Patient.builder(Transport.TCP)));
        FaultyRelay relay = cluster.relayTo(server);
        InetSocketAddress source = introduce(client, relay, server);

        assertThat(relay.drop(FaultyRelay.Side.TARGET)).isOne();
        Numbers.send(server, source, 0, 10);

        Numbers.expect(client, 0, 10);
        assertThat(clientNode.stats().counter("links_silent")).isPositive();
    }

    @Test
    void theLargestDatagramCrossesARelayThatTakesLongerThanEveryTimeout() throws Exception {
        Duration deliveryTimeout = SILENCE.multipliedBy(3);
        UnaryOperator<RdsNode.Builder> impatient = defaults ->
                defaults.transport(Transport.TCP).silenceTimeout(SILENCE).deliveryTimeout(deliveryTimeout);
        RdsSocket client = Nodes.bind(nodes.node(impatient));
        RdsSocket server = Nodes.bind(nodes.node(impatient));
        FaultyRelay relay = cluster.relayTo(server);
        relay.throttle(5 << 20);
        NumberedStream stream = NumberedStream.fixed(1, 16 << 20);
        ByteBuffer payload = ByteBuffer.wrap(stream.payload(0));
        long startNanos = System.nanoTime();

        client.send(payload, relay.address());
        client.flush(Await.DEADLINE);

        assertThat(Duration.ofNanos(System.nanoTime() - startNanos)).isGreaterThan(deliveryTimeout);
        server.receive(datagram -> stream.checker(1).check(datagram.payload()));
    }

    @Test
    void aClientThatCannotBeDialledGetsItsRepliesEvenAfterACut() throws Exception {
        RdsSocket client = Nodes.bind(nodes.node(Transport.TCP), behindNat(2, Ports.free()));
        RdsSocket server = Nodes.bind(nodes.node(Transport.TCP));
        FaultyRelay relay = cluster.relayTo(server);
        InetSocketAddress source = introduce(client, relay, server);
        assertThatThrownBy(() -> new Socket(source.getAddress(), source.getPort()).close())
                .hasMessageContaining("refused");

        Numbers.send(server, source, 0, 10);
        assertThat(Numbers.expect(client, 0, 10).source()).isEqualTo(relay.address());
        assertThat(relay.cutAll()).isOne();
        Numbers.send(server, source, 10, 20);

        assertThat(Numbers.expect(client, 10, 20).source()).isEqualTo(relay.address());
    }

    @Test
    void twoClientsWithOneAddressEachGetTheirOwnReplies() throws Exception {
        int port = Ports.free();
        RdsSocket first = Nodes.bind(nodes.node(Transport.TCP), behindNat(2, port));
        RdsSocket second = Nodes.bind(nodes.node(Transport.TCP), behindNat(3, port));
        RdsNode serverNode = nodes.node(Transport.TCP);
        RdsSocket server = Nodes.bind(serverNode);
        FaultyRelay relay = cluster.relayTo(server);
        InetSocketAddress firstSource = introduce(first, relay, server);
        InetSocketAddress secondSource = introduce(second, relay, server);
        assertThat(firstSource).isEqualTo(Cluster.loopback(port));
        assertThat(secondSource.getAddress()).isEqualTo(firstSource.getAddress());
        assertThat(secondSource.getPort()).isNotEqualTo(port);

        for (int round = 0; round < 5; round++) {
            Numbers.send(server, firstSource, 100, 200);
            Numbers.send(server, secondSource, 200, 300);
            assertThat(relay.cutAll()).isPositive();

            assertThat(introduce(second, relay, server)).isEqualTo(secondSource);
            assertThat(introduce(first, relay, server)).isEqualTo(firstSource);
            Numbers.expect(first, 100, 200);
            Numbers.expect(second, 200, 300);
        }
        server.flush(Await.DEADLINE);
        assertThat(serverNode.stats().counter("peer_restarts")).isZero();
    }

    /** The relay dials from 127.0.0.1, so that is where such a client seems to be, and is not. */
    private static InetSocketAddress behindNat(int host, int port) {
        return new InetSocketAddress("127.0.0." + host, port);
    }

    /** The address under which the server sees the client. */
    private static InetSocketAddress introduce(RdsSocket client, FaultyRelay relay, RdsSocket server)
            throws IOException {
        Numbers.send(client, relay.address(), 0, 1);
        client.flush(Await.DEADLINE);
        return Numbers.expect(server, 0, 1).source();
    }
}
