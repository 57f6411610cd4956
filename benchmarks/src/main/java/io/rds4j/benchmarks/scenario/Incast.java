package io.rds4j.benchmarks.scenario;

import io.rds4j.RdsSocket;
import io.rds4j.benchmarks.workload.Figure;
import io.rds4j.benchmarks.workload.Scenario;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Many nodes send at once to one socket that reads slowly. A round lasts until it has read everything. */
public record Incast(int peers, int bytesEach) implements Scenario {
    /** At most 64 MiB a second. */
    private static final int BYTES_PER_PAUSE = 256 << 10;

    private static final long PAUSE_MILLIS = 4;
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @Override
    public Player open(Seat seat) throws IOException {
        return seat.sender()
                ? senders(seat.shape().bytes())
                : reader(seat.shape().bytes());
    }

    private Player senders(int bytes) {
        return new Player() {
            private final List<Threads.Task> senders = new ArrayList<>();

            @Override
            public void connect(String port) throws IOException {
                var reader = Sockets.loopback(port);
                for (int peer = 0; peer < peers; peer++) {
                    RdsSocket socket = Sockets.onNewNode();
                    socket.send(ByteBuffer.allocate(1), reader);
                    ByteBuffer data = ByteBuffer.allocate(bytes).putInt(0, peer);
                    senders.add(() -> {
                        for (int sequence = 0; sequence < bytesEach / bytes; sequence++) {
                            socket.send(data.clear().putInt(Integer.BYTES, sequence), reader);
                        }
                        socket.flush(PATIENCE);
                    });
                }
            }

            @Override
            public Map<Figure, Double> play(long roundNanos, boolean warmUp) throws InterruptedException {
                Threads.runAtOnce("sender", senders);
                return Map.of();
            }
        };
    }

    private Player reader(int bytes) throws IOException {
        var socket = new RdsSocket(Sockets.loopback(0));
        ByteBuffer inbox = ByteBuffer.allocate(bytes);
        return new Player() {
            @Override
            public String address() {
                return Integer.toString(socket.getLocalPort());
            }

            @Override
            public void connect(String unused) throws IOException {
                for (int greetings = 0; greetings < peers; greetings++) {
                    socket.receive(inbox.clear());
                }
            }

            @Override
            public Map<Figure, Double> play(long roundNanos, boolean warmUp) throws IOException, InterruptedException {
                long wireBytes = loopbackBytes();
                int total = peers * (bytesEach / bytes);
                var readFrom = new int[peers];
                int[] atQuarter = readFrom;
                int[] atHalf = readFrom;
                for (int read = 1; read <= total; read++) {
                    socket.receive(inbox.clear());
                    if (inbox.position() != bytes || inbox.getInt(Integer.BYTES) != readFrom[inbox.getInt(0)]++) {
                        throw new IOException("a datagram of peer " + inbox.getInt(0) + " is damaged or out of order");
                    }
                    atQuarter = read == total / 4 ? readFrom.clone() : atQuarter;
                    atHalf = read == total / 2 ? readFrom.clone() : atHalf; // At the end all shares are equal.
                    if (read % (BYTES_PER_PAUSE / bytes) == 0) {
                        Thread.sleep(PAUSE_MILLIS);
                    }
                }
                return Map.of(
                        Figure.WIRE,
                        (loopbackBytes() - wireBytes) / ((double) total * bytes),
                        Figure.SHARES,
                        spread(atQuarter, atHalf, total / peers),
                        Figure.SHARES_FROM_START,
                        spread(new int[peers], atHalf, Integer.MAX_VALUE));
            }
        };
    }

    /** The largest gain over the least, among the peers that had not yet reached {@code all}, and so still competed. */
    private static double spread(int[] before, int[] after, int all) {
        var gains = IntStream.range(0, after.length)
                .filter(peer -> after[peer] < all)
                .map(peer -> after[peer] - before[peer])
                .summaryStatistics();
        return gains.getMax() / (double) Math.max(1, gains.getMin());
    }

    /** The kernel's count, with TCP's own headers and acks. */
    private static long loopbackBytes() throws IOException {
        String counters = Files.readString(Path.of("/proc/net/dev")).split("\\slo:", 2)[1];
        return Long.parseLong(counters.trim().split(" ", 2)[0]);
    }
}
