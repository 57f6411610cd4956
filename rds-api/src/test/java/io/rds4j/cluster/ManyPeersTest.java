package io.rds4j.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ConnectionStats;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** One node serves thousands of peers, and an idle peer costs it next to nothing. It prints the figures that the docs give. */
class ManyPeersTest {
    private static final int PEERS = 1_000;
    private static final int CROWD = 10_000;
    private static final int PEERS_PER_STEP = 100;
    private static final int WARM_UP_ROUNDS = 10;

    /** With the default timeouts, each peer probes its idle link once in this time. */
    private static final Duration PROBE_PERIOD = Duration.ofMillis(11_250);

    @RegisterExtension
    final Cluster cluster = new Cluster();

    @Test
    void anIdlePeerOnTcpTakesLittleMemoryAndHardlyAnyCpu(@TempDir Path scratch) throws InterruptedException {
        int port = Ports.free();
        ChildJvm hub = start(Hub.class, port, scratch);
        ChildJvm peers = start(Peers.class, port, scratch, "-XX:MaxDirectMemorySize=2g", "-XX:TieredStopAtLevel=1");
        Commands.run(hub, "bind");
        Commands.run(peers, "add", 1);
        Figures alone = Figures.of(Commands.run(hub, "measure"));

        for (int left = PEERS - 1; left > 0; left -= PEERS_PER_STEP) {
            Commands.run(peers, "add", Math.min(left, PEERS_PER_STEP));
        }
        for (int round = 0; round < WARM_UP_ROUNDS; round++) {
            Commands.run(peers, "call");
        }
        Figures idleFrom = Figures.of(Commands.run(hub, "measure"));
        Thread.sleep(PROBE_PERIOD.toMillis());
        Figures idleUntil = Figures.of(Commands.run(hub, "measure"));
        Commands.run(peers, "call");

        long heapBytes = (idleUntil.heapBytes() - alone.heapBytes()) / (PEERS - 1);
        long directBytes = (idleUntil.directBytes() - alone.directBytes()) / (PEERS - 1);
        double cpuPercent =
                100.0 * (idleUntil.cpuNanos() - idleFrom.cpuNanos()) / (idleUntil.nanos() - idleFrom.nanos());
        System.out.printf(
                "Per idle peer: %d bytes of heap, %d of direct memory. With %d of them: %.2f%% of a core.%n",
                heapBytes, directBytes, PEERS, cpuPercent);
        assertThat(idleUntil.links()).isEqualTo(PEERS);
        assertThat(idleUntil.frames() - idleFrom.frames()).as("probes").isBetween(PEERS / 2L, PEERS * 10L);
        assertThat(heapBytes).isLessThan(8_000);
        assertThat(directBytes).as("the pool, which keeps what the calls took").isLessThan(4 * 1024);
        assertThat(cpuPercent).isLessThan(1);
    }

    /** Ten thousand nodes would not fit a test, so these peers only link and send. Hence the hub's patience. */
    @Test
    void theDefaultLimitsAdmitTenThousandPeers(@TempDir Path scratch) throws IOException {
        int port = Ports.free();
        ChildJvm hub = start(Hub.class, port, scratch, "-Drds4j.silenceTimeout=10m", "-Drds4j.deliveryTimeout=10m");
        Figures alone = Figures.of(Commands.run(hub, "measure"));
        List<RawPeer> peers = new ArrayList<>();
        try {
            while (peers.size() < CROWD) {
                RawPeer peer = new RawPeer(Cluster.loopback(port));
                peers.add(peer);
                peer.link().frame(peer.firstMessage(0));
                if (peers.size() % PEERS_PER_STEP == 0) {
                    peer.awaitReply();
                }
            }
            Await.until(
                    "every peer to be heard",
                    () -> Figures.of(Commands.run(hub, "measure")).frames() >= CROWD);

            Figures full = Figures.of(Commands.run(hub, "measure"));
            long bytes = (full.heapBytes() + full.directBytes() - alone.heapBytes() - alone.directBytes()) / CROWD;
            System.out.printf("Per idle peer among %d: %d bytes.%n", CROWD, bytes);
            assertThat(full.links()).as(hub::output).isEqualTo(CROWD);
            assertThat(bytes).isLessThan(8_000);
        } finally {
            for (RawPeer peer : peers) {
                peer.close();
            }
        }
    }

    /** With the default timeouts, since they decide what an idle link costs. */
    private ChildJvm start(Class<?> main, int port, Path scratch, String... flags) {
        return cluster.add(ChildJvm.of(main)
                .jvmFlags("-XX:+UseSerialGC", "-XX:MarkSweepAlwaysCompactCount=1", "-Drds4j.transport=tcp")
                .jvmFlags(flags)
                .start(Integer.toString(port), scratch.toString()));
    }

    private record Figures(long heapBytes, long directBytes, long links, long frames, long cpuNanos, long nanos) {
        static Figures of(List<Long> values) {
            return new Figures(
                    values.get(0), values.get(1), values.get(2), values.get(3), values.get(4), values.get(5));
        }
    }

    static final class Hub {
        public static void main(String[] args) throws IOException {
            RdsSocket socket = new RdsSocket(Cluster.loopback(Integer.parseInt(args[0])));
            new Thread(() -> echo(socket), "echo").start();
            Commands.serve((name, arguments) -> measure());
        }

        private static List<Long> measure() {
            long links = RdsNode.shared().stats().connections().stream()
                    .filter(ConnectionStats::isUp)
                    .count();
            long frames = RdsNode.shared().stats().counter("frames_received");
            // A caller that waits in receive does the node's work, so it counts too.
            long cpuNanos = Usage.cpuNanosOf("rds4j-node-") + Usage.cpuNanosOf("echo");
            return List.of(Usage.liveHeapBytes(), Usage.directBytes(), links, frames, cpuNanos, System.nanoTime());
        }

        private static void echo(RdsSocket socket) {
            try {
                while (true) {
                    socket.receive(datagram -> {
                        if (datagram.payload().hasRemaining()) { // A raw peer would never acknowledge its echo.
                            socket.send(datagram.payload(), datagram.source());
                        }
                    });
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    static final class Peers {
        public static void main(String[] args) {
            InetSocketAddress hub = Cluster.loopback(Integer.parseInt(args[0]));
            List<RdsSocket> sockets = new ArrayList<>();
            Commands.serve((name, arguments) -> {
                int first = name.equals("add") ? sockets.size() : 0;
                for (int i = 0; name.equals("add") && i < arguments[0]; i++) {
                    // Each starting node looks through its directory, and these would crowd everyone else's.
                    Path own = Files.createTempDirectory(Path.of(args[1]), "peer");
                    System.setProperty("rds4j.statsDirectory", own.toString());
                    sockets.add(
                            RdsNode.builder().transport(Transport.TCP).build().bind(Cluster.loopback(0)));
                }
                for (int i = first; i < sockets.size(); i++) {
                    sockets.get(i).send(Numbers.payload(i), hub);
                }
                for (int i = first; i < sockets.size(); i++) {
                    Numbers.expect(sockets.get(i), i, i + 1);
                }
                return List.of();
            });
        }
    }
}
