package io.rds4j.cluster;

import static org.assertj.core.api.Assertions.assertThat;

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
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.Future;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A sender that waits for a peer which is gone can be freed, and one that is merely stopped is not given up. */
class DeadPeerTest {
    private static final Duration SILENCE = Duration.ofMillis(300);

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @RegisterExtension
    final Cluster cluster = new Cluster();

    private final InetSocketAddress address = Ports.freeAddress();

    @ParameterizedTest
    @CsvSource({"TCP, CANCELLED", "TCP, TIMED_OUT", "SHARED_MEMORY, CANCELLED", "SHARED_MEMORY, TIMED_OUT"})
    void aBlockedSenderWakesWithTheReasonAndStartsAfresh(Transport transport, Undelivered.Reason reason)
            throws Exception {
        boolean cancels = reason == Undelivered.Reason.CANCELLED;
        ChildJvm victim = cluster.agentAt(address, transport);
        RdsNode successor = nodes.node(transport);
        RdsNode node = nodes.node(defaults ->
                Patient.builder(transport).deliveryTimeout(cancels ? Duration.ofHours(1) : Duration.ofSeconds(2)));
        RdsSocket sender = Nodes.bind(node);
        Queue<Undelivered> reports = Numbers.reportsOf(sender);
        node.ping(address, Await.DEADLINE);
        victim.kill();
        Cluster.awaitCounter(node, "links_lost", 1);
        long accepted = Numbers.fill(sender, address, 0);
        Future<?> sending = Blocked.start(nodes, () -> sender.send(Numbers.payload(-1), address));

        if (cancels) {
            assertThat(sender.cancelSentTo(address)).isEqualTo(accepted);
        }

        assertThat(Blocked.failureOf(sending)).isInstanceOfSatisfying(UndeliveredException.class, failure -> {
            assertThat(failure.reason()).isEqualTo(reason);
            assertThat(failure.destination()).isEqualTo(address);
            assertThat(failure.mayHaveArrived()).isFalse();
        });
        assertThat(sender.pendingBytes(address)).isZero();
        Await.until("all is reported", () -> reports.size() == accepted);
        assertThat(node.stats().sendBufferBytes()).isZero();
        assertThat(Numbers.numbersOf(reports)).isEqualTo(Numbers.range(0, accepted));
        assertThat(reports).allMatch(report -> report.reason() == reason && !report.mayHaveArrived());

        RdsSocket receiver = Nodes.bind(successor, address);
        Numbers.send(sender, address, accepted, accepted + 10);
        assertThat(Numbers.expect(receiver, accepted, accepted + 10).followsGap())
                .isTrue();
    }

    @OnEachTransport
    void whatWasCancelledOnItsWayToAFrozenPeerMayStillArrive(Transport transport) throws Exception {
        ChildJvm peer = cluster.agentAt(address, transport);
        RdsNode node = nodes.node(defaults -> Patient.builder(transport));
        RdsSocket sender = Nodes.bind(node);
        Queue<Undelivered> reports = Numbers.reportsOf(sender);
        node.ping(address, Await.DEADLINE);
        peer.pause();
        int accepted = (int) Numbers.fill(sender, address, 0);
        Future<?> sending = Blocked.start(nodes, () -> sender.send(Numbers.payload(-1), address));

        assertThat(sender.cancelSentTo(address)).isEqualTo(accepted);

        assertThat(Blocked.failureOf(sending)).hasMessageContaining("may not have arrived (CANCELLED)");
        assertThat(sender.pendingBytes(address)).isZero();
        Await.until("all is reported", () -> reports.size() == accepted);
        int inDoubt = (int) reports.stream().filter(Undelivered::mayHaveArrived).count();
        assertThat(inDoubt).isPositive();
        Numbers.send(sender, address, accepted, accepted + 10);
        peer.resume();
        assertThat(Commands.run(peer, "expect", 0, inDoubt)).as("follows a gap").isEmpty();
        assertThat(Commands.run(peer, "expect", accepted, accepted + 10))
                .as("follows a gap")
                .containsExactly((long) accepted);
    }

    @ParameterizedTest(name = "{0}, the stopped process had dialled: {1}")
    @CsvSource({"TCP, false", "TCP, true", "SHARED_MEMORY, false", "SHARED_MEMORY, true"})
    void aProcessStoppedForThreeTimesTheSilenceLimitCarriesOn(Transport transport, boolean peerDials) throws Exception {
        int count = 40_000; // More than all the buffers on the way hold.
        ChildJvm peer = cluster.agentAt(address, transport, "-Drds4j.silenceTimeout=" + SILENCE.toMillis() + "ms");
        RdsNode node = nodes.node(defaults -> Patient.builder(transport).silenceTimeout(SILENCE));
        RdsSocket socket = Nodes.bind(node);
        if (peerDials) {
            Commands.run(peer, "send", socket.getLocalPort(), 0, 1);
            Numbers.expect(socket, 0, 1);
        }
        Commands.begin(peer, "echo", count);
        Future<?> sending = nodes.inBackground(() -> Numbers.send(socket, address, 0, count));
        Numbers.Arrival before = Numbers.expect(socket, 0, 1_000);

        peer.pause();
        Thread.sleep(SILENCE.multipliedBy(3).toMillis());
        Cluster.awaitCounter(node, "links_silent", 1);
        peer.resume();

        assertThat(Numbers.expect(socket, 1_000, count))
                .isEqualTo(new Numbers.Arrival(1_000, address, before.sourceNode(), false));
        sending.get();
        socket.flush(Await.DEADLINE);
        Commands.awaitResult(peer);
        assertThat(socket.poll(datagram -> {}, 1)).isZero();
        assertThat(Commands.run(peer, "drain")).isEmpty();
    }
}
