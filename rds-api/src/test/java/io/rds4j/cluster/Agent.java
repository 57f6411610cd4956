package io.rds4j.cluster;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A process with one socket on the shared node, which does as it is told. A test can freeze or kill it. */
final class Agent {
    private RdsSocket socket;

    public static void main(String[] args) {
        RdsNode.shared();
        Commands.serve(new Agent()::execute);
    }

    private List<Long> execute(String name, int[] arguments) throws IOException {
        switch (name) {
            case "wake" -> {}
            case "bind" -> socket = new RdsSocket(Cluster.loopback(arguments[0]));
            case "send" -> {
                Numbers.send(socket, Cluster.loopback(arguments[0]), arguments[1], arguments[2]);
                socket.flush(Await.DEADLINE);
            }
            case "expect" -> {
                Numbers.Arrival first = Numbers.expect(socket, arguments[0], arguments[1]);
                return first.followsGap() ? List.of(first.number()) : List.of();
            }
            case "drain" -> {
                List<Long> numbers = new ArrayList<>();
                socket.poll(datagram -> numbers.add(Numbers.numberOf(datagram.payload())), Integer.MAX_VALUE);
                return numbers;
            }
            case "echo" -> {
                for (int i = 0; i < arguments[0]; i++) {
                    socket.receive(datagram -> socket.send(datagram.payload(), datagram.source()));
                }
                socket.flush(Await.DEADLINE);
            }
            case "close" -> socket.close();
            default -> throw new IllegalArgumentException(name);
        }
        return List.of();
    }
}
