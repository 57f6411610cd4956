package io.rds4j.benchmarks.scenario;

import io.rds4j.RdsSocket;
import io.rds4j.benchmarks.workload.Figure;
import io.rds4j.benchmarks.workload.Scenario;
import io.rds4j.benchmarks.workload.Traffic;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The same datagram to many nodes, in one call or with a send for each. It is paced, so that nobody spins for room. */
public record SendToAll(int peers, boolean inOneCall) implements Scenario {
    private static final long GAP_NANOS = 2_000_000;

    @Override
    public Player open(Seat seat) throws IOException {
        ByteBuffer data = ByteBuffer.allocate(seat.shape().bytes());
        return seat.sender() ? publisher(data) : subscribers(data);
    }

    private Player publisher(ByteBuffer data) throws IOException {
        var socket = new RdsSocket(Sockets.loopback(0));
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        return new Player() {
            private final List<SocketAddress> all = new ArrayList<>();
            private long sequence;

            @Override
            public void connect(String ports) {
                for (String port : ports.split(",", -1)) {
                    all.add(Sockets.loopback(port));
                }
            }

            @Override
            public Map<Figure, Double> play(long roundNanos, boolean warmUp) throws IOException {
                long cpuNanos = threads.getCurrentThreadCpuTime();
                double published = 0;
                for (long endNanos = System.nanoTime() + roundNanos; System.nanoTime() - endNanos < 0; published++) {
                    long nextNanos = System.nanoTime() + (warmUp ? 0 : GAP_NANOS);
                    data.clear().putLong(0, sequence++);
                    for (SocketAddress peer : inOneCall ? socket.trySendToAll(data, all) : all) {
                        socket.send(data.clear(), peer);
                    }
                    Traffic.sleepUntil(nextNanos);
                }
                socket.flush(Duration.ofSeconds(20));
                cpuNanos = threads.getCurrentThreadCpuTime() - cpuNanos;
                return Map.of(Figure.CALLER_CPU_EACH, cpuNanos / 1e3 / published, Figure.DATAGRAMS, published);
            }
        };
    }

    private Player subscribers(ByteBuffer inbox) throws IOException {
        var sockets = new ArrayList<RdsSocket>();
        while (sockets.size() < peers) {
            sockets.add(Sockets.onNewNode());
        }
        Threads.start("subscribers", () -> {
            for (long sequence = 0; ; sequence++) {
                for (RdsSocket socket : sockets) {
                    socket.receive(inbox.clear());
                    if (inbox.hasRemaining() || inbox.getLong(0) != sequence) {
                        throw new IOException("expected datagram " + sequence + ", got " + inbox.getLong(0));
                    }
                }
            }
        });
        return new Player() {
            @Override
            public String address() {
                return sockets.stream()
                        .map(socket -> "" + socket.getLocalPort())
                        .collect(Collectors.joining(","));
            }
        };
    }
}
