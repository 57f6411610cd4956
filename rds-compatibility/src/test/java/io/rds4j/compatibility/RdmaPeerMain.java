package io.rds4j.compatibility;

import static io.rds4j.MemoryRegion.Access.ATOMIC;
import static io.rds4j.MemoryRegion.Access.READ;
import static io.rds4j.MemoryRegion.Access.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.MemoryKey;
import io.rds4j.MemoryRegion;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RemoteRegion;
import io.rds4j.Transport;
import io.rds4j.fixtures.Lab;
import io.rds4j.fixtures.NumberedStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;

/** One end of {@link MixedVersionsLabTest}. Both ends do the same to each other, with the API of 0.1.0. */
final class RdmaPeerMain {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final int DATAGRAMS = 20;
    private static final NumberedStream STREAM = NumberedStream.mixed(1, 1 << 18);
    private static final byte[] BYTES = NumberedStream.fixed(2, 1 << 18).payload(0);

    private RdmaPeerMain() {}

    /** Takes its own port and the other's. */
    public static void main(String[] ports) throws Exception {
        var other = new InetSocketAddress(Lab.GUEST_ADDRESS, Integer.parseInt(ports[1]));
        try (RdsNode node = RdsNode.builder()
                        .transport(Transport.RDMA)
                        .handshakeTimeout(PATIENCE)
                        .silenceTimeout(PATIENCE)
                        .deliveryTimeout(PATIENCE)
                        .build();
                RdsSocket socket = node.bind(new InetSocketAddress(Lab.GUEST_ADDRESS, Integer.parseInt(ports[0])))) {
            socket.setSoTimeout((int) PATIENCE.toMillis());
            exchangeDatagrams(socket, other);
            exchangeMemory(node, socket, other);
            socket.flush(PATIENCE);

            assertThat(node.stats().counter("memory_chains_posted")).isPositive();
            assertThat(node.stats().counter("protocol_errors")).isZero();
        }
        System.out.println("passed with " + RdsNode.class.getResource("RdsNode.class"));
    }

    private static void exchangeDatagrams(RdsSocket socket, InetSocketAddress other) throws IOException {
        NumberedStream.Checker checker = STREAM.checker(DATAGRAMS);
        for (int number = 0; number < DATAGRAMS; number++) {
            socket.send(ByteBuffer.wrap(STREAM.payload(number)), other);
            socket.receive(datagram -> checker.check(datagram.payload()));
        }
        checker.assertComplete();
    }

    private static void exchangeMemory(RdsNode node, RdsSocket socket, InetSocketAddress other) throws Exception {
        MemoryRegion region = node.allocateRegion(Long.BYTES + BYTES.length);
        RemoteRegion all = swap(socket, other, region.grant(0, Long.BYTES + BYTES.length, READ, ATOMIC));
        RemoteRegion once = swap(socket, other, region.grantOnce(Long.BYTES, BYTES.length, WRITE));
        ByteBuffer local = node.allocateRegion(BYTES.length).buffer();

        assertThat(all.fetchAndAdd(0, 5).get()).isZero();
        once.sendAfter(once.write(0, ByteBuffer.wrap(BYTES)), ByteBuffer.allocate(1))
                .get();
        socket.receive(ByteBuffer.allocate(1));
        assertThat(region.buffer().getLong(0)).isEqualTo(5);
        assertThat(region.buffer().position(Long.BYTES)).isEqualTo(ByteBuffer.wrap(BYTES));
        assertThat(once.write(0, ByteBuffer.allocate(1))).failsWithin(PATIENCE);

        all.sendAfter(all.read(Long.BYTES, local), ByteBuffer.allocate(1)).get();
        socket.receive(ByteBuffer.allocate(1));
        assertThat(local.flip()).isEqualTo(ByteBuffer.wrap(BYTES));
    }

    private static RemoteRegion swap(RdsSocket socket, InetSocketAddress other, MemoryKey own) throws IOException {
        ByteBuffer key = ByteBuffer.allocate(MemoryKey.BYTES);
        socket.send(own.encode(), other);
        socket.receive(key);
        return socket.remoteRegion(other, MemoryKey.decode(key.flip()));
    }
}
