package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static io.rds4j.Nodes.bind;
import static io.rds4j.Nodes.receive;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.NumberedStream;
import io.rds4j.fixtures.Ports;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class GatherAndFanOutTest {
    private static final int MIB = 1 << 20;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @Fabric.OnEach
    void partsMakeOneDatagram(Fabric fabric) throws Exception {
        RdsSocket from = bind(nodes.node(fabric::configure));
        RdsSocket to = bind(nodes.node(fabric::configure));

        for (int size : new int[] {20, 20_000, MIB}) {
            ByteBuffer whole = ByteBuffer.wrap(NumberedStream.fixed(size, size).payload(0));
            ByteBuffer[] parts = {
                whole.duplicate().limit(3),
                ByteBuffer.allocate(0),
                whole.asReadOnlyBuffer().position(3).limit(10),
                ByteBuffer.allocateDirect(size).put(whole.duplicate()).position(10)
            };
            from.send(parts, addressOf(to));

            assertThat(parts).noneMatch(ByteBuffer::hasRemaining);
            to.receive(
                    datagram -> assertThat(datagram.payload().mismatch(whole)).isEqualTo(-1));
        }
        from.send(new ByteBuffer[0], addressOf(to));
        assertThat(receive(to).text()).isEmpty();
    }

    @Test
    void partsAreNotJoinedOnTheHeapAndStayWhereTheyAreIfRefused() throws Exception {
        RdsSocket from = bind(nodes.node(builder -> builder.maxDatagramBytes(2 * MIB)));
        RdsSocket to = bind(nodes.node());
        ByteBuffer[] parts = {ByteBuffer.allocate(MIB), ByteBuffer.allocate(MIB), ByteBuffer.allocate(1)};
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

        assertThatThrownBy(() -> from.send(parts, addressOf(to))).hasMessageContaining("over the limit");
        assertThat(parts).allMatch(part -> part.position() == 0);
        from.send(new ByteBuffer[] {parts[0], parts[2]}, addressOf(to));
        from.flush(Await.DEADLINE);
        long allocated = threads.getCurrentThreadAllocatedBytes();
        from.send(new ByteBuffer[] {parts[1], parts[2].clear()}, addressOf(to));

        assertThat(threads.getCurrentThreadAllocatedBytes() - allocated).isLessThan(MIB / 2);
    }

    @Fabric.OnEach
    void aMegabyteToAHundredHoldsAboutAMegabyte(Fabric fabric) throws Exception {
        RdsNode node = nodes.node(fabric::configure);
        RdsSocket from = bind(node);
        List<InetSocketAddress> addresses =
                Stream.generate(Ports::freeAddress).limit(100).toList();
        byte[] payload = NumberedStream.fixed(1, MIB).payload(0);
        ByteBuffer data = ByteBuffer.wrap(payload.clone());

        assertThat(from.trySendToAll(data, addresses)).isEmpty();
        assertThat(data.remaining()).isZero();
        Arrays.fill(data.array(), (byte) 0);

        assertThat(node.stats().sendBufferBytes()).isBetween((long) MIB, MIB * 5L / 4);
        from.onUndelivered(report -> {});
        addresses
                .subList(3, 100)
                .forEach(absent -> assertThat(from.cancelSentTo(absent)).isOne());
        RdsNode subscribers = nodes.node(fabric::configure);
        for (InetSocketAddress address : addresses.subList(0, 3)) {
            bind(subscribers, address)
                    .receive(datagram -> assertThat(datagram.payload().mismatch(ByteBuffer.wrap(payload)))
                            .isEqualTo(-1));
        }
    }

    @Fabric.OnEach
    void aFullSubscriberIsNamedAndDelaysNobody(Fabric fabric) throws Exception {
        RdsSocket from = bind(nodes.node(fabric::configure));
        RdsNode node = nodes.node(fabric::configure);
        RdsSocket stalled = bind(node);
        RdsSocket reading = bind(node);
        from.setSendBufferSize(256 << 10);
        stalled.setReceiveBufferSize(64 << 10);
        NumberedStream stream = NumberedStream.uniform(2, 100, 60_000);
        List<Integer> accepted = new ArrayList<>();

        for (int i = 0; i < 60; i++) {
            ByteBuffer data = ByteBuffer.wrap(stream.payload(i));
            List<SocketAddress> full = from.trySendToAll(data, List.of(addressOf(stalled), addressOf(reading)));
            assertThat(full).isSubsetOf(addressOf(stalled));
            assertThat(data.hasRemaining()).isEqualTo(!full.isEmpty());
            if (full.isEmpty()) {
                accepted.add(i);
            }
            reading.receive(datagram -> assertThat(datagram.payload()).isEqualTo(data.clear()));
            from.whenDelivered(addressOf(reading)).get();
        }

        assertThat(accepted).hasSizeBetween(1, 40);
        for (int number : accepted) {
            stalled.receive(
                    datagram -> assertThat(datagram.payload()).isEqualTo(ByteBuffer.wrap(stream.payload(number))));
        }
        from.flush(Await.DEADLINE);
        assertThat(stalled.poll(datagram -> {}, 1)).isZero();
    }
}
