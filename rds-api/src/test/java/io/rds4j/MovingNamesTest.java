package io.rds4j;

import static io.rds4j.Nodes.bind;
import static io.rds4j.Nodes.receive;
import static io.rds4j.Nodes.send;
import static io.rds4j.Outcomes.LONG;
import static io.rds4j.Outcomes.assertUndelivered;
import static io.rds4j.Outcomes.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Outcomes.Events;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.Security;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The stories run in a JVM of their own, whose names are in a file that they rewrite. */
class MovingNamesTest {
    @TempDir
    Path folder;

    @Test
    void backlogsWatchesAndRequestsFollowAName() {
        Path hosts = folder.resolve("hosts");
        try (ChildJvm jvm = ChildJvm.of(Stories.class)
                .jvmFlags("-XX:TieredStopAtLevel=1", "-Djdk.net.hosts.file=" + hosts)
                .start(hosts.toString(), String.valueOf(Ports.free()))) {
            assertThat(jvm.awaitExit(Await.DEADLINE.multipliedBy(2)))
                    .as(jvm::output)
                    .isZero();
            jvm.awaitLine("all hold");
        }
    }

    static final class Stories {
        private static Path hosts;
        private static int port;
        private static SocketAddress name;

        public static void main(String[] args) throws Exception {
            Security.setProperty("networkaddress.cache.ttl", "0");
            Security.setProperty("networkaddress.cache.negative.ttl", "0");
            hosts = Path.of(args[0]);
            port = Integer.parseInt(args[1]);
            name = InetSocketAddress.createUnresolved("service.test", port);
            for (Fabric fabric : Fabric.values()) {
                System.out.println("On " + fabric);
                followAName(fabric);
            }
            followWithRequests();
            System.out.println("all hold");
        }

        private static void followAName(Fabric fabric) throws Exception {
            resolveTo();
            try (RdsNode node = node(fabric);
                    RdsNode second = node(fabric)) {
                RdsSocket client = bind(node, new InetSocketAddress(0));
                Events events = Events.of(client, name);
                assertThat(events.next(false).detail()).contains("service.test");
                assertThat(assertUndelivered(
                                client.sendAsync(bytes("late"), name, Duration.ofMillis(20)),
                                Undelivered.Reason.TIMED_OUT,
                                false))
                        .hasMessageContaining("service.test");
                send(client, name, "before it resolves");

                try (RdsNode first = node(fabric)) {
                    RdsSocket server = bind(first, at(2));
                    resolveTo(9, 2);
                    assertThat(receive(server).text()).isEqualTo("before it resolves");
                    assertThat(events.next(true, first).address()).isEqualTo(name);
                    client.whenDelivered(name).get();
                    server.shutdownInput();
                    assertThat(client.trySendToAll(bytes("backlog"), List.of(name)))
                            .isEmpty();
                    client.send(new ByteBuffer[] {bytes("more "), bytes("backlog")}, name);
                    assertThat(client.pendingBytes(name)).isPositive();
                }
                events.next(false);

                RdsSocket moved = bind(second, at(3));
                resolveTo(3);
                assertThat(receive(moved).text()).isEqualTo("backlog");
                assertThat(receive(moved).text()).isEqualTo("more backlog");
                events.next(true, second);
                client.flush(Await.DEADLINE);
            }
        }

        private static void followWithRequests() throws Exception {
            try (RdsNode node = node(Fabric.TCP)) {
                RdsSocket socket = bind(node);
                RdsExchange client = RdsExchange.over(socket);
                for (int host : new int[] {2, 3}) {
                    resolveTo(host);
                    try (RdsNode serving = node(Fabric.TCP);
                            RdsExchange server = RdsExchange.over(bind(serving, at(host)))) {
                        server.onRequest(Runnable::run, (request, sender) -> bytes("host " + host));
                        assertThat(RdsExchangeTest.untilRun(() -> client.request(bytes(""), name, LONG))
                                        .get())
                                .isEqualTo(bytes("host " + host));
                    }
                }
                resolveTo();
                SocketAddress unknown = InetSocketAddress.createUnresolved("unknown.test", port);
                RdsExchangeTest.assertFails(client.request(bytes(""), unknown, LONG), false, "unknown.test");
            }
        }

        private static RdsNode node(Fabric fabric) {
            return fabric.configure(RdsNode.builder()).build();
        }

        private static InetSocketAddress at(int host) {
            return new InetSocketAddress("127.0.0." + host, port);
        }

        private static void resolveTo(int... lastBytes) throws IOException {
            List<String> lines = Arrays.stream(lastBytes)
                    .mapToObj(host -> "127.0.0." + host + " service.test")
                    .toList();
            Files.move(Files.write(hosts.resolveSibling("next"), lines), hosts, StandardCopyOption.ATOMIC_MOVE);
        }
    }
}
