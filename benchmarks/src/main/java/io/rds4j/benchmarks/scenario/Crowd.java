package io.rds4j.benchmarks.scenario;

import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.DatagramPacket;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.logging.LogManager;
import java.util.stream.Collectors;

/** A JVM that holds its share of the peers, each a node of its own. One process may not open files for them all. */
final class Crowd {
    static final String PORTS = "@ports ";
    static final int JVMS = 3;

    private Crowd() {}

    /** Whom the hub calls: each peer once, and then at random. The crowd knows it too, so one thread can answer for all. */
    static final class Order {
        private final SplittableRandom random = new SplittableRandom(1);
        private final int peers;
        private int greeted;

        Order(int peers) {
            this.peers = peers;
        }

        int next() {
            return greeted < peers ? greeted++ : random.nextInt(peers);
        }
    }

    /** Takes the number of all peers, which of the JVMs this is, and the size. It ends when its input does. */
    public static void main(String[] args) throws IOException {
        int peers = Integer.parseInt(args[0]);
        int jvm = Integer.parseInt(args[1]);
        int bytes = Integer.parseInt(args[2]);
        LogManager.getLogManager().reset(); // Each node would say that it has no stats file.
        Thread.setDefaultUncaughtExceptionHandler((thread, cause) -> {
            cause.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        List<RdsSocket> sockets = new ArrayList<>();
        for (int peer = jvm; peer < peers; peer += JVMS) {
            sockets.add(Sockets.onNewNode());
        }
        var order = new Order(peers);
        var packet = new DatagramPacket(new byte[bytes], bytes);
        Threads.repeat("echo", () -> {
            int peer = order.next();
            if (peer % JVMS == jvm) {
                Sockets.echo(sockets.get(peer / JVMS), packet);
            }
        });
        System.out.println(PORTS
                + sockets.stream().map(socket -> "" + socket.getLocalPort()).collect(Collectors.joining(",")));
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }
}
