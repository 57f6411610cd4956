package io.rds4j.cluster;

import static io.rds4j.Nodes.addressOf;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.stats.internal.StatsDirectory;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Opens and ends sockets and nodes in a JVM of its own, where nothing else moves the figures. */
final class Churn {
    private final Transport transport = Transport.valueOf(System.getProperty("rds4j.transport"));
    private final RdsNode serverNode = Patient.builder(transport).build();
    private final RdsSocket server = serverNode.bind(Cluster.loopback(0));

    private Churn() throws IOException {}

    public static void main(String[] args) throws IOException {
        Commands.serve(new Churn()::execute);
    }

    /** What must not grow, in the order in which it is printed. */
    record Footprint(long threads, long descriptors, long directBytes, long mappedBytes, long heapBytes) {
        static Footprint of(List<Long> values) {
            return new Footprint(values.get(0), values.get(1), values.get(2), values.get(3), values.get(4));
        }
    }

    private List<Long> execute(String name, int[] arguments) throws IOException {
        for (int i = 0; i < arguments[0]; i++) {
            switch (name) {
                case "close-sockets" ->
                    sendOne(new RdsSocket(Cluster.loopback(0))).close();
                case "drop-sockets" -> sendOne(new RdsSocket(Cluster.loopback(0)));
                case "close-nodes" -> {
                    try (RdsNode node = Patient.builder(transport).build()) {
                        sendOne(node.bind(Cluster.loopback(0)));
                    }
                }
                case "drop-nodes" -> sendOne(Patient.builder(transport).build().bind(Cluster.loopback(0)));
                default -> throw new IllegalArgumentException(name);
            }
            Numbers.expect(server, 0, 1);
        }
        Await.until("what was dropped is closed", () -> {
            System.gc();
            return RdsNode.shared().stats().sockets().isEmpty()
                    && Usage.threadsNamed("rds4j-node-").size() == 2
                    && serverNode.stats().connections().size() <= 1;
        });
        Await.until("the two nodes that stay have made their stats files", () -> statsFiles() >= 2);
        long heapBytes = Usage.liveHeapBytes();
        // The threads for callbacks come with a burst of them, and go a few seconds later.
        int threads = Usage.threadsNamed("").size()
                - Usage.threadsNamed("rds4j-worker").size();
        return List.of((long) threads, Usage.descriptors(), Usage.directBytes(), Usage.mappedBytes(), heapBytes);
    }

    /** Those of this process that are mapped by now, as their length shows. */
    private static long statsFiles() {
        return Stream.of(StatsDirectory.configured().toFile().listFiles())
                .filter(file -> StatsDirectory.isOfProcess(
                        file.toPath(), ProcessHandle.current().pid()))
                .filter(file -> file.length() > 32 * 1024)
                .count();
    }

    private RdsSocket sendOne(RdsSocket socket) throws IOException {
        socket.send(Numbers.payload(0), addressOf(server));
        return socket;
    }
}
