package io.rds4j.cluster;

import static io.rds4j.Nodes.addressOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Nodes;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.Undelivered;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A close waits for a peer that does not answer, but only so long, and reports the rest. */
class LingerTest {
    private static final Duration LINGER = Duration.ofMillis(300);
    private static final Duration ENDLESS = Duration.ofHours(1);
    private static final Duration SLOW_MACHINE = Duration.ofSeconds(10);

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @RegisterExtension
    final Cluster cluster = new Cluster();

    private final InetSocketAddress address = Ports.freeAddress();

    @OnEachTransport
    void aRefusedDialEndsTheLingerForThatDestinationOnly(Transport transport) throws Exception {
        RdsNode node = nodes.node(defaults -> Patient.builder(transport).linger(ENDLESS));
        RdsSocket socket = Nodes.bind(node);
        RdsSocket slow = Nodes.bind(nodes.node(transport));
        slow.setReceiveBufferSize(1);
        Queue<Undelivered> reports = Numbers.reportsOf(socket);
        Numbers.send(socket, address, 0, 10);
        Numbers.send(socket, addressOf(slow), 0, 1_000);

        CompletableFuture<Void> closing = socket.closeAsync();

        Await.until("the absent peer's datagrams are reported", () -> reports.size() == 10);
        assertThat(closing).isNotDone();
        Numbers.expect(slow, 0, 1_000);
        assertThat(closing).succeedsWithin(Await.DEADLINE);
        assertReported(reports, 0, 10, false);
        assertThat(reports).allMatch(report -> report.detail().contains("nothing listens"));
        assertThat(node.stats().counter("dials_failed")).isPositive();
    }

    @OnEachTransport
    void aFrozenPeerIsGivenUpAfterTheLinger(Transport transport) throws Exception {
        ChildJvm peer = cluster.agentAt(address, transport);
        RdsNode node = nodes.node(defaults -> Patient.builder(transport).linger(LINGER));
        RdsSocket socket = Nodes.bind(node);
        Queue<Undelivered> reports = Numbers.reportsOf(socket);
        freezeWithTenUnderWay(peer, node, socket);

        assertThat(timeOf(socket::close)).isBetween(LINGER, LINGER.plus(SLOW_MACHINE));

        assertThat(socket.closeAsync()).succeedsWithin(Await.DEADLINE);
        assertReported(reports, 10, 20, true);
        assertThat(timeOf(node::close)).as("a goodbye that is never answered").isLessThan(SLOW_MACHINE);
    }

    @OnEachTransport
    void whatNeverLeftForAFrozenPeerCertainlyDidNotArrive(Transport transport) throws Exception {
        ChildJvm peer = cluster.agentAt(address, transport);
        RdsNode node = nodes.node(defaults -> Patient.builder(transport).linger(LINGER));
        RdsSocket socket = Nodes.bind(node);
        Queue<Undelivered> reports = Numbers.reportsOf(socket);
        peer.pause();
        Numbers.send(socket, address, 0, 10);

        assertThat(timeOf(node::close)).isBetween(LINGER, LINGER.plus(SLOW_MACHINE));

        assertThat(socket.closeAsync()).succeedsWithin(Await.DEADLINE);
        assertReported(reports, 0, 10, false);
        peer.resume();
        assertThat(Commands.run(peer, "drain")).isEmpty();
    }

    @OnEachTransport
    void aBlockedReceiveWakesWhileTheCloseStillLingers(Transport transport) throws Exception {
        ChildJvm peer = cluster.agentAt(address, transport);
        RdsNode node = nodes.node(defaults -> Patient.builder(transport).linger(ENDLESS));
        RdsSocket socket = node.bind(Cluster.loopback(0));
        Queue<Undelivered> reports = Numbers.reportsOf(socket);
        freezeWithTenUnderWay(peer, node, socket);
        Future<?> receiving = Blocked.start(nodes, () -> Numbers.receive(socket));

        Future<?> closing = nodes.inBackground(socket::close);

        assertThat(Blocked.failureOf(receiving))
                .isInstanceOf(SocketException.class)
                .hasMessage("Socket closed");
        assertThat(closing).isNotDone();
        peer.resume();
        assertThat(closing).succeedsWithin(Await.DEADLINE);
        assertThat(reports).isEmpty();
        Commands.run(peer, "expect", 0, 20);
    }

    private void freezeWithTenUnderWay(ChildJvm peer, RdsNode node, RdsSocket socket) throws IOException {
        Numbers.send(socket, address, 0, 10);
        socket.flush(Await.DEADLINE);
        peer.pause();
        Numbers.send(socket, address, 10, 20);
        Cluster.awaitCounter(node, "datagrams_sent", 20);
    }

    private static void assertReported(Queue<Undelivered> reports, long from, long until, boolean mayHaveArrived) {
        assertThat(Numbers.numbersOf(reports)).isEqualTo(Numbers.range(from, until));
        assertThat(reports).extracting(Undelivered::reason).containsOnly(Undelivered.Reason.CLOSED);
        assertThat(reports).extracting(Undelivered::mayHaveArrived).containsOnly(mayHaveArrived);
    }

    private static Duration timeOf(Runnable action) {
        long startNanos = System.nanoTime();
        action.run();
        return Duration.ofNanos(System.nanoTime() - startNanos);
    }
}
