package io.rds4j.samples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Level;
import java.util.logging.Logger;

/** One JVM of the {@link Cluster}. It sends and receives with plain UDP code, with no retry and no ack of its own. */
final class ClusterMember {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final int DATAGRAM_BYTES = 64;
    private static final int BUFFER_BYTES = 512 * 1024;
    private static final int DATAGRAMS_PER_REPORT = 5_000;
    private static final int DATAGRAMS_PER_RESET = 40_000;

    private final DatagramSocket socket;
    private final int self;
    private final List<Integer> ports;

    private ClusterMember(DatagramSocket socket, int self, List<Integer> ports) {
        this.socket = socket;
        this.self = self;
        this.ports = ports;
    }

    public static void main(String[] args) throws IOException {
        Logger.getLogger("").setLevel(Level.WARNING); // Or every link that is reset is a line.
        BufferedReader launcher = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (RdsSocket socket = new RdsSocket(0, LOOPBACK)) { // Was: new DatagramSocket(0, LOOPBACK)
            socket.setSoTimeout((int) PATIENCE.toMillis());
            // Small buffers pace the senders, so that every reset finds datagrams under way.
            socket.setSendBufferSize(BUFFER_BYTES);
            socket.setReceiveBufferSize(BUFFER_BYTES);
            System.out.println("port " + socket.getLocalPort());
            List<Integer> ports = Arrays.stream(launcher.readLine().split(" "))
                    .map(Integer::valueOf)
                    .toList();

            ClusterMember member = new ClusterMember(socket, Integer.parseInt(args[0]), ports);
            CompletableFuture<Void> sending = CompletableFuture.runAsync(member::sendAll);
            member.receiveAll();
            sending.join();
            socket.flush(PATIENCE);
            System.out.println("done " + RdsNode.shared().stats().counter("links_lost"));

            launcher.readLine(); // Returns when all are done. Until then the others may need our acks.
            if (socket.poll(datagram -> {}, 1) > 0) {
                throw new IllegalStateException("A datagram came after the last one");
            }
        }
    }

    private void sendAll() {
        ByteBuffer payload = ByteBuffer.allocate(DATAGRAM_BYTES);
        DatagramPacket packet = new DatagramPacket(payload.array(), DATAGRAM_BYTES, LOOPBACK, 0);
        try {
            for (long number = 0; number < Cluster.DATAGRAMS; number++) {
                for (int to = 0; to < ports.size(); to++) {
                    if (number < share(self, to)) {
                        payload.putLong(0, number);
                        packet.setPort(ports.get(to));
                        socket.send(packet);
                    }
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void receiveAll() throws IOException {
        long total = 0;
        for (int from = 0; from < ports.size(); from++) {
            total += share(from, self);
        }
        long[] next = new long[ports.size()];
        ByteBuffer payload = ByteBuffer.allocate(DATAGRAM_BYTES);
        DatagramPacket packet = new DatagramPacket(payload.array(), DATAGRAM_BYTES);
        for (long received = 1; received <= total; received++) {
            socket.receive(packet);
            long expected = next[ports.indexOf(packet.getPort())]++;
            if (payload.getLong(0) != expected) {
                throw new IllegalStateException(
                        "From port " + packet.getPort() + " came " + payload.getLong(0) + " instead of " + expected);
            }
            if (received % DATAGRAMS_PER_REPORT == 0) {
                System.out.println("received " + DATAGRAMS_PER_REPORT);
            }
            if (received % DATAGRAMS_PER_RESET == 1) {
                RdsNode.shared().resetLinks();
                System.out.println("reset");
            }
        }
        System.out.println("received " + total % DATAGRAMS_PER_REPORT);
    }

    /** How many datagrams one member sends another. The shares add up to the total, whatever the remainder. */
    private static long share(int from, int to) {
        int others = Cluster.MEMBERS - 1;
        int stream = from * others + (to < from ? to : to - 1);
        return from == to ? 0 : (Cluster.DATAGRAMS + stream) / Cluster.MEMBERS / others;
    }
}
