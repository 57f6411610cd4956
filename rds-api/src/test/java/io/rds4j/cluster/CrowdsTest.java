package io.rds4j.cluster;

import static io.rds4j.Nodes.addressOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Nodes;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SocketStats;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A node is shared fairly, however many want it and whatever the others do. The simulation has the slow links. */
class CrowdsTest {
    private static final int KIB = 1024;
    private static final int MIB = 1024 * KIB;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @ParameterizedTest
    @ValueSource(ints = {1_000, 10_000})
    void aHealthyDestinationIsServedBesideAbsentOnes(int absent) throws Exception {
        RdsSocket sender = Nodes.bind(shortOfMemory());
        try (Socket notListening = new Socket()) {
            notListening.bind(new InetSocketAddress(0));
            List<SocketAddress> crowd = new ArrayList<>();
            for (int i = 0; i < absent; i++) {
                byte[] ip = {127, 1, (byte) (i / 250), (byte) (1 + i % 250)};
                crowd.add(new InetSocketAddress(InetAddress.getByAddress(ip), notListening.getLocalPort()));
            }
            fill(sender, crowd);

            assertServed(sender);
        }
    }

    @Test
    void aHealthyDestinationIsServedBesideStalledReaders() throws Exception {
        RdsSocket sender = Nodes.bind(shortOfMemory());
        RdsNode server = nodes.node(Transport.TCP);
        List<SocketAddress> crowd = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            RdsSocket stalled = Nodes.bind(server);
            stalled.setReceiveBufferSize(64 * KIB);
            crowd.add(addressOf(stalled));
        }
        Await.until("every reader holds its sender back", () -> {
            fill(sender, crowd);
            return server.stats().sockets().stream().allMatch(SocketStats::isCongested);
        });

        assertServed(sender);
    }

    @ParameterizedTest
    @ValueSource(ints = {8 * KIB, MIB, 5 * MIB})
    void sendersWaitForRoomAndSendNothingTwice(int bytes) throws Exception {
        int each = Math.max(2, MIB / bytes);
        RdsNode server = nodes.node(Transport.TCP);
        RdsSocket collector = Nodes.bind(server);
        List<RdsNode> peers = new ArrayList<>();
        List<Future<?>> sending = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            peers.add(nodes.node(Transport.TCP));
            RdsSocket peer = Nodes.bind(peers.get(i));
            sending.add(nodes.inBackground(() -> {
                for (int sent = 0; sent < each; sent++) {
                    peer.send(ByteBuffer.allocate(bytes), addressOf(collector));
                }
                peer.flush(Await.DEADLINE);
            }));
        }
        Await.until("the socket is full", () -> server.stats().sockets().get(0).isCongested());

        for (int i = 0; i < peers.size() * each; i++) {
            collector.receive(
                    datagram -> assertThat(datagram.payload().remaining()).isEqualTo(bytes));
        }
        for (Future<?> task : sending) {
            task.get();
        }

        long sentBytes = peers.stream()
                .mapToLong(peer -> peer.stats().counter("bytes_sent"))
                .sum();
        assertThat((double) sentBytes / ((long) peers.size() * each * bytes)).isBetween(1.0, 1.2);
    }

    @Test
    void smallSendsDoNotOvertakeALargeOneThatWaits() throws Exception {
        RdsNode client = nodes.node(Transport.TCP);
        RdsSocket sender = Nodes.bind(client);
        RdsSocket receiver = Nodes.bind(nodes.node(Transport.TCP));
        SocketAddress to = addressOf(receiver);
        AtomicLong small = new AtomicLong();
        Await.until("the reader holds the backlog back", () -> {
            boolean paused = client.stats().connections().stream()
                    .anyMatch(it -> !it.pausedDestinations().isEmpty());
            small.set(Numbers.fill(sender, to, small.get()));
            return paused;
        });
        CompletableFuture<Void> large = sender.sendAsync(ByteBuffer.allocate(2 * MIB), to, Await.DEADLINE);
        Future<?> later = nodes.inBackground(() -> Numbers.send(sender, to, small.get(), small.get() + 1_000));

        Numbers.expect(receiver, 0, small.get());
        receiver.receive(datagram -> assertThat(datagram.payload().remaining()).isEqualTo(2 * MIB));
        Numbers.expect(receiver, small.get(), small.get() + 1_000);
        large.get();
        later.get();
    }

    private RdsNode shortOfMemory() {
        return nodes.node(defaults ->
                defaults.transport(Transport.TCP).bufferBytes(16 * MIB).linger(Duration.ZERO));
    }

    /** Sends the crowd all that the node will take, down to the smallest datagrams. */
    private static void fill(RdsSocket sender, List<SocketAddress> crowd) throws IOException {
        sender.onUndelivered(report -> {});
        for (int bytes : new int[] {8 * KIB, 0}) {
            ByteBuffer data = ByteBuffer.allocate(bytes);
            for (SocketAddress member : crowd) {
                boolean accepted;
                do {
                    accepted = sender.trySend(data.clear(), member);
                } while (accepted);
            }
        }
    }

    private void assertServed(RdsSocket sender) throws Exception {
        RdsSocket healthy = Nodes.bind(nodes.node(Transport.TCP));
        int count = 20_000;
        Future<?> sending = nodes.inBackground(() -> {
            Numbers.send(sender, addressOf(healthy), 0, count);
            sender.send(ByteBuffer.allocate(64 * KIB), addressOf(healthy));
        });

        Numbers.expect(healthy, 0, count);
        healthy.receive(datagram -> assertThat(datagram.payload().remaining()).isEqualTo(64 * KIB));
        sending.get();
    }
}
