package io.rds4j.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Nodes;
import io.rds4j.PeerEvent;
import io.rds4j.RdsExchange;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RequestFailedException;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a watch and an exchange make of a process that is killed or frozen. */
class WatchedProcessTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    @RegisterExtension
    final Cluster cluster = new Cluster();

    private final InetSocketAddress address = Ports.freeAddress();
    private final BlockingQueue<PeerEvent> events = new LinkedBlockingQueue<>();

    @OnEachTransport
    void aKillShowsWithoutAnyTimeoutAndFailsTheRequests(Transport transport) throws Exception {
        RdsSocket socket = Nodes.bind(nodes.node(defaults -> Patient.builder(transport)));
        RdsExchange client = RdsExchange.over(socket);
        ChildJvm server = start(transport, "first");
        socket.watch(address, events::add);
        UUID first = next(true, "first").node();
        Future<?> running = client.request(UTF_8.encode("hang"), address, Duration.ofHours(1));
        server.awaitLine("handling");

        server.kill();

        assertThat(next(false, "first").node()).isEqualTo(first);
        assertFails(running, true);
        assertFails(client.request(UTF_8.encode("hang"), address, Duration.ofHours(1)), false);
        start(transport, "second");
        assertThat(next(true, "second").node()).isNotEqualTo(first);
    }

    @OnEachTransport
    void aFrozenProcessIsDownUntilItThaws(Transport transport) throws Exception {
        RdsNode node = nodes.node(defaults -> Patient.builder(transport).silenceTimeout(Duration.ofSeconds(2)));
        RdsSocket socket = Nodes.bind(node);
        ChildJvm server = start(transport, "frozen");
        node.ping(address, Await.DEADLINE);
        socket.watch(address, events::add);
        UUID frozen = next(true, "frozen").node();

        server.pause();
        next(false, "frozen");
        server.resume();

        assertThat(next(true, "frozen").node()).isEqualTo(frozen);
        assertThat(node.stats().counter("links_silent")).isPositive();
    }

    private ChildJvm start(Transport transport, String name) {
        ChildJvm server = cluster.add(Patient.jvm(Server.class, transport)
                .jvmFlags("-Drds4j.name=" + name)
                .start(String.valueOf(address.getPort())));
        server.awaitLine("ready");
        return server;
    }

    private PeerEvent next(boolean up, String name) throws InterruptedException {
        PeerEvent event = events.poll(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS);
        assertThat(event).isNotNull().returns(up, PeerEvent::isUp).returns(name, PeerEvent::nodeName);
        return event;
    }

    private static void assertFails(Future<?> reply, boolean mayHaveRun) {
        assertThatThrownBy(reply::get)
                .cause()
                .isInstanceOfSatisfying(
                        RequestFailedException.class,
                        failure -> assertThat(failure.mayHaveRun())
                                .as(failure.getMessage())
                                .isEqualTo(mayHaveRun));
    }

    /** Answers no request, and lives as long as its input. */
    static final class Server {
        public static void main(String[] args) throws IOException {
            RdsExchange.over(new RdsSocket(Cluster.loopback(Integer.parseInt(args[0]))))
                    .onRequest(task -> System.out.println("handling"), (request, sender) -> request);
            System.out.println("ready");
            System.in.readAllBytes();
        }
    }
}
