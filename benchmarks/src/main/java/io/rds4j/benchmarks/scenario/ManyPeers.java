package io.rds4j.benchmarks.scenario;

import io.rds4j.ConnectionStats;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.benchmarks.workload.Figure;
import io.rds4j.benchmarks.workload.Meters;
import io.rds4j.benchmarks.workload.Scenario;
import io.rds4j.benchmarks.workload.Traffic;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** One node, the hub, makes round trips to peers chosen at random, and is weighed while all of them are idle. */
public record ManyPeers(int peers) implements Scenario {
    private static final int DIALS_AT_ONCE = 100;
    private static final int PATIENCE_MILLIS = 25_000;
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(2);

    @Override
    public Player open(Seat seat) throws IOException, InterruptedException {
        return seat.sender() ? new Hub(peers, seat.shape().bytes()) : startCrowd(seat);
    }

    private Player startCrowd(Seat seat) throws IOException, InterruptedException {
        // Real peers have cores of their own. These would spend ours on their stats files and their chores.
        List<String> flags = List.of(
                "-Drds4j.transport=tcp",
                "-Dio.rds4j.internal.housekeepingSeconds=3600",
                "-Drds4j.statsDirectory=" + seat.scratch().resolve("missing"));
        var jvms = new ArrayList<Process>();
        for (int jvm = 0; jvm < Crowd.JVMS; jvm++) {
            jvms.add(Jvms.start(
                    flags, Crowd.class, "" + peers, "" + jvm, "" + seat.shape().bytes()));
        }
        var ports = new StringJoiner(";");
        for (Process jvm : jvms) {
            ports.add(Jvms.await(jvm, Crowd.PORTS));
        }
        return new Player() {
            @Override
            public String address() {
                return ports.toString();
            }
        };
    }

    private static final class Hub implements Player {
        private final RdsSocket socket = new RdsSocket(Sockets.loopback(0));
        private final Histogram delayNanos = new Histogram(TimeUnit.MINUTES.toNanos(1), 3);
        private final InetSocketAddress[] peers;
        private final Crowd.Order order;
        private final Sockets.Caller caller;
        private long bytesWithOnePeer;
        private long lastCallNanos;

        Hub(int peerCount, int bytes) throws IOException {
            peers = new InetSocketAddress[peerCount];
            order = new Crowd.Order(peerCount);
            caller = new Sockets.Caller(socket, bytes);
        }

        @Override
        public void connect(String peerAddress) throws IOException {
            String[][] ports = Arrays.stream(peerAddress.split(";"))
                    .map(jvm -> jvm.split(","))
                    .toArray(String[][]::new);
            Arrays.setAll(peers, peer -> Sockets.loopback(ports[peer % Crowd.JVMS][peer / Crowd.JVMS]));
            socket.setSoTimeout(PATIENCE_MILLIS);
            greet(1);
            bytesWithOnePeer = Meters.heldBytes();
            for (int left = peers.length - 1; left > 0; left -= DIALS_AT_ONCE) {
                greet(Math.min(left, DIALS_AT_ONCE));
            }
            socket.setSoTimeout(0);
            lastCallNanos = System.nanoTime();
        }

        private void greet(int count) throws IOException {
            for (int i = 0; i < count; i++) {
                socket.send(ByteBuffer.allocate(1), peers[order.next()]);
            }
            for (int i = 0; i < count; i++) {
                socket.receive(answer -> {});
            }
        }

        @Override
        public Map<Figure, Double> play(long roundNanos, boolean warmUp) throws IOException {
            var figures = new EnumMap<Figure, Double>(Figure.class);
            if (!warmUp) {
                figures.put(Figure.PER_PEER, kilobytesPerIdlePeer());
            }
            delayNanos.reset();
            lastCallNanos = System.nanoTime();
            for (long endNanos = lastCallNanos + roundNanos; lastCallNanos - endNanos < 0; ) {
                long sentNanos = lastCallNanos;
                caller.to(peers[order.next()]).call();
                lastCallNanos = System.nanoTime();
                delayNanos.recordValue(lastCallNanos - sentNanos);
            }
            figures.putAll(Figure.percentiles(delayNanos));
            return figures;
        }

        private double kilobytesPerIdlePeer() throws IOException {
            Traffic.sleepUntil(lastCallNanos + IDLE_NANOS);
            long links = RdsNode.shared().stats().connections().stream()
                    .filter(ConnectionStats::isUp)
                    .count();
            if (links != peers.length) {
                throw new IOException("only " + links + " of " + peers.length + " links are up");
            }
            return (Meters.heldBytes() - bytesWithOnePeer) / 1e3 / (peers.length - 1);
        }
    }
}
