package io.rds4j.benchmarks.scenario;

import io.rds4j.benchmarks.contender.Contender;
import io.rds4j.benchmarks.workload.Figure;
import io.rds4j.benchmarks.workload.Scenario;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.DatagramSocket;
import java.util.Map;

/** Each round is a new JVM that calls a running server. The sender's JVM only warms that server, and starts them. */
public record ColdStart() implements Scenario {
    @Override
    public Player open(Seat seat) throws IOException {
        boolean udp = seat.contender() == Contender.UDP;
        int bytes = seat.shape().bytes();
        return !seat.sender()
                ? new EchoServer(seat)
                : new Player() {
                    private String port = "";

                    @Override
                    public void connect(String peerAddress) {
                        port = peerAddress;
                    }

                    @Override
                    public Map<Figure, Double> play(long roundNanos, boolean warmUp)
                            throws IOException, InterruptedException {
                        if (warmUp) {
                            try (DatagramSocket socket = Sockets.open(udp)) {
                                new Sockets.Caller(socket, bytes)
                                        .to(Sockets.loopback(port))
                                        .callUntil(System.nanoTime() + roundNanos);
                            }
                            return Map.of();
                        }
                        Process client = Jvms.start(
                                ManagementFactory.getRuntimeMXBean().getInputArguments(),
                                ColdClient.class,
                                Boolean.toString(udp),
                                port,
                                Integer.toString(bytes));
                        String[] nanos = Jvms.await(client, ColdClient.RESULT).split(" ", -1);
                        client.inputReader().lines().forEach(System.err::println);
                        client.waitFor();
                        return Map.of(
                                Figure.FIRST_ANSWER, Long.parseLong(nanos[0]) / 1e6,
                                Figure.TIME_PER_CALL, Long.parseLong(nanos[1]) / 1e3 / ColdClient.CALLS,
                                Figure.JVM_CPU, Long.parseLong(nanos[2]) / 1e6);
                    }
                };
    }
}
