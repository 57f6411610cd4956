package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Where lines are counted, the peers are other processes, so that every line is from the one node here. */
class EventLoggingTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final InetSocketAddress peer = Ports.freeAddress();

    @Test
    void linkUpLinkDownAndRestartAreEachLoggedOnceWithPeerAndReason() throws IOException {
        RdsNode node = nodes.node(Transport.TCP);
        RdsSocket socket = Nodes.bind(node);
        String first = talkToNewPeerAndKillIt(node, socket);
        String second = talkToNewPeerAndKillIt(node, socket);
        node.close();

        List<String> lines = nodes.log().messages();
        assertThat(lines).hasSize(5).allSatisfy(line -> assertThat(line).contains("127.0.0.1:" + peer.getPort()));
        for (String id : List.of(first, second)) {
            assertThat(lines)
                    .filteredOn(line -> line.matches(".*" + id + ".* is up on TCP: .+"))
                    .hasSize(1);
            assertThat(lines)
                    .filteredOn(line -> line.matches(".*" + id + ".* is down: .+"))
                    .hasSize(1);
        }
        assertThat(lines)
                .filteredOn(line -> line.matches(".* has restarted: .*" + second))
                .hasSize(1);
    }

    @Test
    void aLinkThatComesAndGoesInGoodOrderIsOnlyADetail() throws IOException {
        RdsNode stays = nodes.node();
        RdsNode leaves = nodes.node();
        RdsSocket receiver = Nodes.bind(stays);
        Nodes.send(Nodes.bind(leaves), Nodes.addressOf(receiver), "hello");
        Nodes.receive(receiver);
        leaves.close();
        stays.close();

        assertThat(nodes.log().messages()).anyMatch(line -> line.contains("the peer said goodbye"));
        assertThat(nodes.log().messages(System.Logger.Level.INFO)).isEmpty();
    }

    @Test
    void aFallbackIsLoggedOnceWithPeerAndReason(@TempDir Path notShared) throws IOException {
        RdsNode node = nodes.node(builder -> builder.sharedMemoryDirectory(notShared));
        talkToNewPeerAndKillIt(node, Nodes.bind(node));
        node.close();

        assertThat(node.stats().counter("transport_fallbacks")).isEqualTo(1);
        assertThat(nodes.log().messages())
                .filteredOn(line -> line.contains("do not share"))
                .singleElement()
                .asString()
                .contains("127.0.0.1:" + peer.getPort(), "is up on TCP");
    }

    private String talkToNewPeerAndKillIt(RdsNode node, RdsSocket socket) throws IOException {
        String id;
        try (ChildJvm child = ChildJvm.start(Peer.class, String.valueOf(peer.getPort()))) {
            id = child.awaitLine("node ").replace("node ", "");
            Nodes.send(socket, peer, "hello");
            socket.flush(Await.DEADLINE);
        }
        Await.until(
                "the link to go down", () -> node.stats().connections().stream().noneMatch(ConnectionStats::isUp));
        return id;
    }

    static final class Peer {
        public static void main(String[] args) throws IOException {
            try (RdsSocket socket = new RdsSocket(Integer.parseInt(args[0]), InetAddress.getLoopbackAddress())) {
                System.out.println("node " + RdsNode.shared().stats().nodeId());
                while (!socket.isClosed()) {
                    socket.receive(datagram -> {});
                }
            }
        }
    }
}
