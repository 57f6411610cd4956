package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The ways to receive that {@link DatagramSocket} lacks. */
class ReceivingTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    private RdsNode senderNode;
    private RdsNode receiverNode;
    private RdsSocket sender;
    private RdsSocket receiver;
    private InetSocketAddress to;

    @BeforeEach
    void open() throws IOException {
        senderNode = nodes.node();
        receiverNode = nodes.node();
        sender = Nodes.bind(senderNode);
        receiver = Nodes.bind(receiverNode);
        to = Nodes.addressOf(receiver);
    }

    @Test
    void buffersMoveAsWithAChannel() throws IOException {
        ByteBuffer data = ByteBuffer.allocateDirect(8)
                .put(new byte[] {0, 1, 2, 3, 4, 5, 6, 7})
                .position(2)
                .limit(5);
        ByteBuffer readOnly = data.asReadOnlyBuffer();
        sender.send(readOnly, to);
        ByteBuffer into = ByteBuffer.allocate(6).position(1);

        assertThat(receiver.receive(into)).isEqualTo(Nodes.addressOf(sender));

        assertThat(readOnly.position()).isEqualTo(5);
        assertThat(into.position()).isEqualTo(4);
        assertThat(into.array()).containsExactly(0, 2, 3, 4, 0, 0);
    }

    @Test
    void aBufferThatIsTooSmallLosesNothing() throws IOException {
        Nodes.send(sender, to, "eleven long");
        ByteBuffer small = ByteBuffer.allocate(10);

        assertThatThrownBy(() -> receiver.receive(small))
                .isInstanceOf(SocketException.class)
                .hasMessageContaining("11 bytes");
        assertThatThrownBy(() -> receiver.receive(ByteBuffer.allocate(99).asReadOnlyBuffer()))
                .hasMessageContaining("read-only");

        assertThat(small.position()).isZero();
        assertThat(Nodes.receive(receiver).text()).isEqualTo("eleven long");
    }

    @Test
    void aCutDatagramIsCounted() throws IOException {
        Nodes.send(sender, to, "too long");

        receiver.receive(new DatagramPacket(new byte[3], 3));

        assertThat(receiverNode.stats().counter("datagrams_truncated")).isOne();
    }

    @Test
    void aDatagramIsLentForTheCallOnly() throws IOException {
        Nodes.send(sender, to, "a");
        Nodes.send(sender, to, "bc");
        Nodes.receive(receiver);
        AtomicReference<Datagram> kept = new AtomicReference<>();

        receiver.receive(datagram -> {
            kept.set(datagram);
            assertThat(datagram.payload().isReadOnly()).isTrue();
            assertThat(datagram.payload().capacity()).isEqualTo(2);
            assertThat(datagram.payload().get(0)).isEqualTo((byte) 'b');
            assertThat(datagram.sourceNode()).isEqualTo(senderNode.stats().nodeId());
            assertThat(datagram.followsGap()).isFalse();
        });

        assertThatThrownBy(kept.get()::payload).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void pollStopsAtItsLimitAndNeverWaits() throws IOException {
        assertThat(receiver.poll(datagram -> {}, 10)).isZero();
        sendAndFlush("1", "2", "3");

        assertThat(receiver.poll(datagram -> {}, 0)).isZero();
        assertThat(receiver.poll(datagram -> {}, 2)).isEqualTo(2);
        assertThat(receiver.poll(datagram -> {}, 2)).isOne();
    }

    @Test
    void aHandlerThatThrowsConsumesItsDatagramAndNoOther() throws IOException {
        sendAndFlush("1", "2");

        assertThatThrownBy(() -> receiver.poll(
                        datagram -> {
                            throw new Nodes.Expected();
                        },
                        10))
                .isInstanceOf(Nodes.Expected.class);

        assertThat(Nodes.receive(receiver).text()).isEqualTo("2");
    }

    @Test
    void aHandlerMaySendReceiveAndClose() throws IOException {
        sendAndFlush("1", "2", "3");

        int lent = receiver.poll(
                datagram -> {
                    assertThat(Nodes.receive(receiver).text()).isEqualTo("2");
                    receiver.send(datagram.payload(), datagram.source());
                    receiver.close();
                    assertThat(datagram.payload().get()).isEqualTo((byte) '1');
                },
                10);

        assertThat(lent).isOne();
        assertThat(Nodes.receive(sender).text()).isEqualTo("1");
        assertThat(receiverNode.stats().counter("datagrams_unread_at_close")).isOne();
    }

    @Test
    void manyReadersShareTheDatagramsOfOneSocket() throws Exception {
        int count = 20_000;
        Set<String> seen = ConcurrentHashMap.newKeySet();
        List<Future<?>> readers = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            readers.add(nodes.inBackground(() -> {
                for (int n = 0; n < count / 4; n++) {
                    assertThat(seen.add(Nodes.receive(receiver).text())).isTrue();
                }
            }));
        }

        for (int n = 0; n < count; n++) {
            Nodes.send(sender, to, Integer.toString(n));
        }

        for (Future<?> reader : readers) {
            reader.get();
        }
        assertThat(seen).hasSize(count);
    }

    @Test
    void whenReadableCompletesOffTheIoThreadAndFailsOnClose() throws Exception {
        CompletableFuture<Void> readable = receiver.whenReadable();
        AtomicReference<String> thread = new AtomicReference<>();
        CompletableFuture<Void> noted =
                readable.thenRun(() -> thread.set(Thread.currentThread().getName()));
        assertThat(readable).isNotDone();

        Nodes.send(sender, to, "x");

        Await.until("the future", noted::isDone);
        assertThat(thread).hasValue("rds4j-worker");
        Nodes.receive(receiver);
        CompletableFuture<Void> never = receiver.whenReadable();
        receiver.close();
        assertThatThrownBy(never::get).hasCauseInstanceOf(SocketException.class);
    }

    @Test
    void everyPacketOfALargePoolKeepsItsCapacity() throws IOException {
        List<DatagramPacket> pool = IntStream.range(0, 3_000)
                .mapToObj(i -> new DatagramPacket(new byte[20], 5, 10))
                .toList();

        for (String text : List.of("abc", "0123456789", "a", "0123456789ab")) {
            for (DatagramPacket packet : pool) {
                Nodes.send(sender, to, text);
                receiver.receive(packet);
                assertThat(packet.getLength()).isEqualTo(Math.min(10, text.length()));
            }
        }
    }

    private void sendAndFlush(String... texts) throws IOException {
        for (String text : texts) {
            Nodes.send(sender, to, text);
        }
        sender.flush(Await.DEADLINE);
    }
}
