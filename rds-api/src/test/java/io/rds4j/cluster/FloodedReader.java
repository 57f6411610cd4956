package io.rds4j.cluster;

import io.rds4j.NodeStats;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** A process that reads only when told to, and then answers each sender with how many datagrams it had from it. */
final class FloodedReader {
    /** More than the share of the buffers that is kept for a small backlog. */
    static final int ANSWERS = 200;

    private final RdsSocket socket;
    private final Map<InetSocketAddress, AtomicLong> countBySource = new HashMap<>();
    private long peakDirectBytes;

    private FloodedReader(int port) throws IOException {
        socket = new RdsSocket(Cluster.loopback(port));
    }

    public static void main(String[] args) throws IOException {
        Commands.serve(new FloodedReader(Integer.parseInt(args[0]))::execute);
    }

    private List<Long> execute(String name, int[] arguments) throws IOException {
        switch (name) {
            case "fill" -> {
                for (int deadPort : arguments) {
                    Numbers.fill(socket, Cluster.loopback(deadPort), 0);
                }
            }
            case "measure" -> {
                NodeStats stats = RdsNode.shared().stats();
                return List.of(stats.receiveBufferBytes(), stats.sendBufferBytes(), Usage.liveHeapBytes());
            }
            case "read" -> read(arguments[0], arguments[1]);
            case "answer" -> answer();
            default -> throw new IllegalArgumentException(name);
        }
        return List.of(peakDirectBytes);
    }

    private void read(int total, int bytes) throws IOException {
        ByteBuffer into = ByteBuffer.allocate(bytes);
        for (int i = 0; i < total; i++) {
            InetSocketAddress source = socket.receive(into.clear());
            long due = countBySource
                    .computeIfAbsent(source, key -> new AtomicLong())
                    .getAndIncrement();
            if (into.hasRemaining() || (bytes > 0 && into.getLong(0) != due)) {
                throw new AssertionError("Datagram " + due + " from " + source + " is not the one that was due");
            }
            if (i % 4096 == 0) {
                noteDirectMemory();
            }
        }
    }

    private void answer() throws IOException {
        for (Map.Entry<InetSocketAddress, AtomicLong> sender : countBySource.entrySet()) {
            long count = sender.getValue().get();
            Numbers.send(socket, sender.getKey(), count, count + ANSWERS);
            noteDirectMemory();
        }
    }

    private void noteDirectMemory() {
        peakDirectBytes = Math.max(peakDirectBytes, Usage.directBytes());
    }
}
