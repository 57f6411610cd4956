package io.rds4j.cluster;

import static io.rds4j.Nodes.addressOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.rds4j.ConnectionStats;
import io.rds4j.Nodes;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.Undelivered;
import io.rds4j.UndeliveredException;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.net.InetSocketAddress;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.Future;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An address changes hands, and its new owner is reached although no timeout ever comes. */
class RestartTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    @RegisterExtension
    final Cluster cluster = new Cluster();

    private final InetSocketAddress address = Ports.freeAddress();

    @ParameterizedTest(name = "{0}, the killed process had dialled: {1}")
    @CsvSource({"TCP, false", "TCP, true", "SHARED_MEMORY, false", "SHARED_MEMORY, true"})
    void whatAKilledProcessLeftUnacknowledgedIsReportedAndNeverReplayed(Transport transport, boolean victimDials)
            throws Exception {
        ChildJvm successor = cluster.agent(transport);
        ChildJvm victim = cluster.agentAt(address, transport);
        RdsNode node = nodes.node(defaults -> Patient.builder(transport));
        RdsSocket survivor = Nodes.bind(node);
        Queue<Undelivered> reports = Numbers.reportsOf(survivor);
        if (victimDials) {
            Commands.run(victim, "send", survivor.getLocalPort(), 0, 10);
            Numbers.expect(survivor, 0, 10);
        }
        Numbers.send(survivor, address, 0, 10);
        survivor.flush(Await.DEADLINE);
        UUID victimNode = node.stats().connections().get(0).peerNode();
        assertThat(node.stats().counter("dials")).isEqualTo(victimDials ? 0 : 1);
        Commands.run(successor, "wake");

        victim.pause();
        Numbers.send(survivor, address, 10, 20);
        Cluster.awaitCounter(node, "datagrams_sent", 20);
        victim.kill();
        Commands.begin(successor, "bind", address.getPort());
        Cluster.awaitCounter(node, "links_lost", 1);
        Numbers.send(survivor, address, 20, 30);
        Commands.awaitResult(successor);
        Commands.run(successor, "send", survivor.getLocalPort(), 0, 10);

        assertThat(Commands.run(successor, "expect", 20, 30))
                .as("follows a gap")
                .containsExactly(20L);
        Numbers.Arrival greeting = Numbers.expect(survivor, 0, 10);
        assertThat(greeting.source()).isEqualTo(address);
        assertThat(greeting.sourceNode()).isNotEqualTo(victimNode);
        assertThatExceptionOfType(UndeliveredException.class).isThrownBy(() -> survivor.flush(Await.DEADLINE));
        survivor.close();
        assertThat(Commands.run(successor, "drain")).isEmpty();
        assertThat(Numbers.numbersOf(reports)).isEqualTo(Numbers.range(10, 20));
        assertThat(reports)
                .allMatch(report ->
                        report.mayHaveArrived() && report.destination().equals(address));
        assertThat(reports).extracting(Undelivered::reason).containsOnly(Undelivered.Reason.PEER_LOST);
        assertThat(node.stats().counter("peer_restarts")).isOne();
    }

    @OnEachTransport
    void aRestartedSenderKeepsItsAddressAndGetsTheReplies(Transport transport) throws Exception {
        ChildJvm successor = cluster.agent(transport);
        ChildJvm victim = cluster.agentAt(address, transport);
        RdsNode node = nodes.node(defaults -> Patient.builder(transport));
        RdsSocket server = Nodes.bind(node);
        Commands.run(victim, "send", server.getLocalPort(), 0, 10);
        Commands.run(successor, "wake");

        victim.kill();
        Commands.run(successor, "bind", address.getPort());
        Commands.run(successor, "send", server.getLocalPort(), 0, 10);

        Numbers.Arrival before = Numbers.expect(server, 0, 10);
        Numbers.Arrival after = Numbers.expect(server, 0, 10);
        assertThat(after.source()).isEqualTo(before.source()).isEqualTo(address);
        assertThat(after.sourceNode()).isNotEqualTo(before.sourceNode());
        Numbers.send(server, address, 0, 10);
        assertThat(Commands.run(successor, "expect", 0, 10)).as("follows a gap").isEmpty();
        assertThat(node.stats().counter("peer_restarts")).isOne();
    }

    @OnEachTransport
    void aClosedPortPassesToAnotherProcessWhileTheFirstLivesOn(Transport transport) throws Exception {
        ChildJvm newOwner = cluster.agent(transport);
        RdsNode oldNode = nodes.node(defaults -> Patient.builder(transport));
        RdsSocket oldOwner = Nodes.bind(oldNode, address);
        RdsSocket neighbour = Nodes.bind(oldNode);
        RdsNode node = nodes.node(defaults -> Patient.builder(transport));
        RdsSocket sender = Nodes.bind(node);
        Numbers.send(sender, address, 0, 10);
        Numbers.send(sender, addressOf(neighbour), 0, 10);
        Numbers.expect(oldOwner, 0, 10);
        Numbers.expect(neighbour, 0, 10);

        oldOwner.close();
        Numbers.send(sender, address, 10, 1_000);
        Commands.run(newOwner, "bind", address.getPort());
        Numbers.send(sender, address, 1_000, 2_000);
        Numbers.send(sender, addressOf(neighbour), 10, 20);

        assertThat(Commands.run(newOwner, "expect", 10, 2_000))
                .as("follows a gap")
                .isEmpty();
        Numbers.expect(neighbour, 10, 20);
        sender.flush(Await.DEADLINE);
        assertThat(node.stats().connections()).hasSize(2).allMatch(ConnectionStats::isUp);
        assertThat(node.stats().counter("links_lost")).isZero();
    }

    @OnEachTransport
    void aPortThatPassesOnInMidStreamRepeatsNothingAndSkipsNothing(Transport transport) throws Exception {
        RdsNode oldNode = nodes.node(defaults -> Patient.builder(transport));
        RdsSocket oldOwner = Nodes.bind(oldNode, address);
        RdsSocket sender = Nodes.bind(nodes.node(defaults -> Patient.builder(transport)));
        int count = 30_000; // More than both ends' buffers hold.
        Future<?> sending = nodes.inBackground(() -> Numbers.send(sender, address, 0, count));
        Numbers.expect(oldOwner, 0, 1_000);

        oldOwner.close();
        RdsSocket newOwner = Nodes.bind(nodes.node(defaults -> Patient.builder(transport)), address);

        long delivered = oldNode.stats().counter("datagrams_received");
        assertThat(oldNode.stats().counter("datagrams_unread_at_close")).isEqualTo(delivered - 1_000);
        assertThat(Numbers.expect(newOwner, delivered, count).followsGap()).isFalse();
        sending.get();
        sender.flush(Await.DEADLINE);
    }

    @OnEachTransport
    void theSenderMayStartFirst(Transport transport) throws Exception {
        RdsNode node = nodes.node(defaults -> Patient.builder(transport));
        RdsSocket sender = Nodes.bind(node);
        Numbers.send(sender, address, 0, 1_000);
        Cluster.awaitCounter(node, "dials_failed", 3);

        ChildJvm receiver = cluster.agentAt(address, transport);

        assertThat(Commands.run(receiver, "expect", 0, 1_000))
                .as("follows a gap")
                .isEmpty();
        sender.flush(Await.DEADLINE);
        assertThat(node.stats().connections())
                .extracting(ConnectionStats::transport)
                .containsExactly(transport);
    }
}
