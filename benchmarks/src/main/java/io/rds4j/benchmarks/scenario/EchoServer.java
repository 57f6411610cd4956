package io.rds4j.benchmarks.scenario;

import io.rds4j.benchmarks.contender.Contender;
import io.rds4j.benchmarks.workload.Scenario;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;

/** One socket and one thread that answer whoever calls. */
final class EchoServer implements Scenario.Player {
    private final DatagramSocket socket;

    EchoServer(Scenario.Seat seat) throws IOException {
        socket = Sockets.open(seat.contender() == Contender.UDP);
        var packet =
                new DatagramPacket(new byte[seat.shape().bytes()], seat.shape().bytes());
        Threads.repeat("echo", () -> Sockets.echo(socket, packet));
    }

    @Override
    public String address() {
        return Integer.toString(socket.getLocalPort());
    }
}
