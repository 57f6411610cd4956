package io.rds4j.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Nodes;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A server on every address answers from the one that was called, which is all that a connected client hears. */
class WildcardTest {
    private static final List<String> HOSTS = List.of("127.0.0.2", "127.0.0.3", "::1");

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @OnEachTransport
    void oneSocketThatCallsEachAddressInTurnIsAnsweredFromEach(Transport transport) throws Exception {
        RdsSocket server = Nodes.bind(nodes.node(transport), null);
        RdsSocket client = Nodes.bind(nodes.node(transport), null);

        for (int number = 0; number < 30; number++) {
            InetSocketAddress called = new InetSocketAddress(HOSTS.get(number % HOSTS.size()), server.getLocalPort());
            client.send(Numbers.payload(number), called);
            echo(server);

            assertThat(Numbers.expect(client, number, number + 1).source()).isEqualTo(called);
        }
    }

    @OnEachTransport
    void connectedSocketsThatCallAtOnceAreEachAnswered(Transport transport) throws Exception {
        RdsSocket server = Nodes.bind(nodes.node(transport), null);
        RdsNode clientNode = nodes.node(transport);
        List<RdsSocket> clients = new ArrayList<>();
        for (String host : HOSTS) {
            RdsSocket client = Nodes.bind(clientNode, null);
            client.connect(new InetSocketAddress(host, server.getLocalPort()));
            Numbers.send(client, client.getRemoteSocketAddress(), 0, 100);
            clients.add(client);
        }

        for (int i = 0; i < 100 * HOSTS.size(); i++) {
            echo(server);
            if (i == 150) {
                clientNode.resetLinks();
            }
        }

        for (RdsSocket client : clients) {
            assertThat(Numbers.expect(client, 0, 100).source()).isEqualTo(client.getRemoteSocketAddress());
        }
        assertThat(clientNode.stats().counter("links_lost")).isPositive();
        assertThat(clientNode.stats().counter("datagrams_filtered")).isZero();
    }

    private static void echo(RdsSocket server) throws IOException {
        server.receive(datagram -> server.send(datagram.payload(), datagram.source()));
    }
}
