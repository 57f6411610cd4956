package io.rds4j.cluster;

import static io.rds4j.Nodes.addressOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.rds4j.NodeStats;
import io.rds4j.Nodes;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SocketStats;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A reader that does not read slows those who send to it, and nothing else, for as long as it likes. */
class SlowReaderTest {
    private static final Duration DELIVERY_TIMEOUT = Duration.ofSeconds(2);
    private static final long MIB = 1 << 20;
    private static final int SENDERS = 50;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @RegisterExtension
    final Cluster cluster = new Cluster();

    @OnEachTransport
    void aStalledPortCostsItsNeighbourNothingAndLosesNothing(Transport transport) throws Exception {
        RdsNode server = nodes.node(transport);
        RdsSocket stalled = Nodes.bind(server);
        RdsSocket healthy = Nodes.bind(server);
        RdsNode client = nodes.node(defaults -> defaults.transport(transport).deliveryTimeout(DELIVERY_TIMEOUT));
        RdsSocket sender = Nodes.bind(client);
        AtomicLong accepted = new AtomicLong();
        Await.until("the stalled port pauses its sender", () -> {
            boolean paused = !pausedDestinations(client).isEmpty();
            accepted.set(Numbers.fill(sender, addressOf(stalled), accepted.get()));
            return paused;
        });
        client.ping(addressOf(healthy), Await.DEADLINE); // Behind all that was under way, and any refusal of it.
        NodeStats before = client.stats();

        int count = 50_000;
        Future<?> sending = nodes.inBackground(() -> Numbers.send(sender, addressOf(healthy), 0, count));
        Numbers.expect(healthy, 0, count);
        sending.get();

        // The link carried the neighbour's bytes and no others, so the stall cannot have lowered its rate.
        assertThat(client.stats().counter("bytes_sent") - before.counter("bytes_sent"))
                .isEqualTo((long) count * Numbers.BYTES);
        assertThat(client.stats().connections()).hasSize(1);
        assertThatExceptionOfType(SocketTimeoutException.class)
                .isThrownBy(() -> sender.flush(DELIVERY_TIMEOUT.plusMillis(500)))
                .withMessageContaining(addressOf(stalled) + ": its reader is not keeping up");
        assertThat(pausedDestinations(client)).containsExactly(addressOf(stalled));
        assertThat(server.stats().sockets())
                .filteredOn(SocketStats::isCongested)
                .extracting(SocketStats::address)
                .containsExactly(addressOf(stalled));

        assertThat(Numbers.expect(stalled, 0, accepted.get()).followsGap()).isFalse();
        sender.flush(Await.DEADLINE);
        assertThat(pausedDestinations(client)).isEmpty();
    }

    @ParameterizedTest(name = "{0}, {1} bytes each, {2} dead destinations")
    @CsvSource({
        "TCP, 1000, 0", "TCP, 0, 0", "TCP, 1000, 16",
        "SHARED_MEMORY, 1000, 0", "SHARED_MEMORY, 0, 0", "SHARED_MEMORY, 1000, 16"
    })
    void aReaderWithASmallHeapSurvivesAFlood(Transport transport, int bytes, int deadDestinations) throws Exception {
        InetSocketAddress address = Ports.freeAddress();
        ChildJvm reader = cluster.add(Patient.jvm(FloodedReader.class, transport)
                .jvmFlags("-Xmx64m", "-XX:+ExitOnOutOfMemoryError")
                .start(Integer.toString(address.getPort())));
        Commands.run(
                reader,
                "fill",
                IntStream.generate(Ports::free).limit(deadDestinations).toArray());
        List<Flooder> flooders = new ArrayList<>();
        for (int i = 0; i < SENDERS; i++) {
            flooders.add(new Flooder(nodes.node(defaults -> Patient.builder(transport)), bytes));
        }

        for (Flooder flooder : flooders) {
            Await.until("a sender is paused", () -> flooder.floodAndTellIfPaused(address));
        }

        List<Long> atTheHeight = Commands.run(reader, "measure");
        assertThat(atTheHeight.get(0))
                .as("queued: the limit, less a message that got no room")
                .isBetween(4 * MIB - 64 * 1024, 8 * MIB + 64 * 1024);
        assertThat(atTheHeight.get(1)).as("send buffers").isBetween(deadDestinations * MIB / 2, 16 * MIB);
        assertThat(atTheHeight.get(2)).as("live heap").isLessThan(16 * MIB);
        int total = flooders.stream().mapToInt(flooder -> flooder.accepted).sum();
        Commands.run(reader, "read", total, bytes);
        Commands.begin(reader, "answer");
        for (Flooder flooder : flooders) {
            Numbers.expect(flooder.socket, flooder.accepted, flooder.accepted + FloodedReader.ANSWERS);
            flooder.socket.flush(Await.DEADLINE);
        }
        assertThat(Commands.awaitResult(reader).get(0)).as("peak direct memory").isLessThan(33 * MIB);
    }

    private static List<InetSocketAddress> pausedDestinations(RdsNode node) {
        return node.stats().connections().stream()
                .flatMap(connection -> connection.pausedDestinations().stream())
                .toList();
    }

    private static final class Flooder {
        final RdsNode node;
        final RdsSocket socket;
        final ByteBuffer payload;
        int accepted;

        Flooder(RdsNode node, int bytes) throws IOException {
            this.node = node;
            socket = Nodes.bind(node);
            payload = ByteBuffer.allocate(bytes);
            if (bytes == 0) {
                socket.setSendBufferSize(256 * 1024); // Or there would be millions more to read.
            }
        }

        boolean floodAndTellIfPaused(InetSocketAddress to) throws IOException {
            boolean paused = !pausedDestinations(node).isEmpty();
            while (socket.trySend(
                    payload.capacity() == 0 ? payload : payload.clear().putLong(0, accepted), to)) {
                accepted++;
            }
            return paused;
        }
    }
}
