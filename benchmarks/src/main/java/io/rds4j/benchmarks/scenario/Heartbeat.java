package io.rds4j.benchmarks.scenario;

import io.rds4j.RdsSocket;
import io.rds4j.benchmarks.workload.Figure;
import io.rds4j.benchmarks.workload.Scenario;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.HdrHistogram.Histogram;

/**
 * Heartbeats there and back over a slow link, while other sockets of the same two nodes exchange a request and its
 * answer, one of which is large. A round lasts as long as that takes.
 */
public record Heartbeat(int requestBytes, int answerBytes) implements Scenario {
    private static final int LINK_MEGABITS = 100;
    private static final long PERIOD_MILLIS = 10;

    @Override
    public Player open(Seat seat) throws IOException {
        var beats = new RdsSocket(Sockets.loopback(0));
        var bulk = new RdsSocket(Sockets.loopback(0));
        return seat.sender() ? near(beats, bulk) : far(beats, bulk);
    }

    private Player far(RdsSocket beats, RdsSocket bulk) throws IOException {
        var link = new SlowLink(LINK_MEGABITS * 1_000_000L);
        link.relay(beats.getLocalPort());
        link.relay(bulk.getLocalPort());
        var beat = new DatagramPacket(new byte[Long.BYTES], Long.BYTES);
        Threads.repeat("echo", () -> Sockets.echo(beats, beat));
        ByteBuffer request = ByteBuffer.allocate(requestBytes);
        ByteBuffer answer = ByteBuffer.allocate(answerBytes);
        Threads.repeat("bulk", () -> bulk.send(answer.clear(), bulk.receive(request.clear())));
        return new Player() {
            @Override
            public String address() {
                return beats.getLocalPort() + "," + bulk.getLocalPort();
            }
        };
    }

    private Player near(RdsSocket beats, RdsSocket bulk) {
        BlockingQueue<Long> delaysNanos = new LinkedBlockingQueue<>();
        Threads.repeat(
                "beats",
                () -> beats.receive(beat ->
                        delaysNanos.add(System.nanoTime() - beat.payload().getLong())));
        ByteBuffer request = ByteBuffer.allocate(requestBytes);
        return new Player() {
            private InetSocketAddress farBeats = Sockets.loopback(0);
            private InetSocketAddress farBulk = farBeats;

            @Override
            public void connect(String peerAddress) throws IOException, InterruptedException {
                String[] ports = peerAddress.split(",", -1);
                farBeats = SlowLink.far(Integer.parseInt(ports[0]));
                farBulk = SlowLink.far(Integer.parseInt(ports[1]));
                beat();
                delaysNanos.take();
            }

            private void beat() throws IOException {
                beats.send(ByteBuffer.allocate(Long.BYTES).putLong(0, System.nanoTime()), farBeats);
            }

            @Override
            public Map<Figure, Double> play(long roundNanos, boolean warmUp) throws IOException, InterruptedException {
                long startNanos = System.nanoTime();
                Thread exchange = Threads.start("bulk", () -> {
                    bulk.send(request.clear(), farBulk);
                    bulk.receive(answer -> {});
                });
                int sent = 0;
                for (; exchange.isAlive(); sent++) {
                    beat();
                    exchange.join(PERIOD_MILLIS);
                }
                double megabits = 8e3 * (requestBytes + answerBytes) / (System.nanoTime() - startNanos);
                if (megabits > LINK_MEGABITS * 1.05) {
                    throw new IOException("the bulk went round the slow link, at " + Math.round(megabits) + " Mbit/s");
                }
                var delayNanos = new Histogram(3);
                for (; sent > 0; sent--) {
                    delayNanos.recordValue(delaysNanos.take());
                }
                return Map.of(Figure.P90_MILLIS, delayNanos.getValueAtPercentile(90) / 1e6, Figure.BULK, megabits);
            }
        };
    }
}
