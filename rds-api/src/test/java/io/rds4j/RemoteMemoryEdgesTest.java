package io.rds4j;

import static io.rds4j.MemoryRegion.Access.ATOMIC;
import static io.rds4j.MemoryRegion.Access.READ;
import static io.rds4j.MemoryRegion.Access.WRITE;
import static io.rds4j.RemoteMemoryContract.MIB;
import static io.rds4j.RemoteMemoryContract.failureOf;
import static io.rds4j.RemoteMemoryContract.get;
import static io.rds4j.RemoteMemoryContract.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ReadOnlyBufferException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What does not depend on the transport: arguments, keys, absent owners and scarce memory. */
class RemoteMemoryEdgesTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    @Test
    void badArgumentsNameTheirRemedy() throws Exception {
        RdsNode node = nodes.node();
        MemoryRegion region = node.allocateRegion(16);
        MemoryKey key = region.grant(0, 16, READ);
        RdsSocket socket = Nodes.bind(node);
        RemoteRegion remote = socket.remoteRegion(Nodes.addressOf(socket), key);

        assertThatIllegalArgumentException().isThrownBy(() -> node.allocateRegion(-1));
        assertThatThrownBy(() -> region.grant(8, 9, READ)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> region.grant(0, 8)).hasMessageContaining("name READ, WRITE or ATOMIC");
        assertThatThrownBy(() -> region.grant(4, 8, ATOMIC)).hasMessageContaining("multiple of 8");
        assertThatThrownBy(() -> node.allocateRegion(8).revoke(key)).hasMessageContaining("another region");
        MemoryKey cookie = MemoryKey.decode(ByteBuffer.allocate(MemoryKey.BYTES).putLong(16, -1));
        assertThatThrownBy(() -> region.revoke(cookie)).hasMessageContaining("the one that grant returned");
        assertThatThrownBy(() -> MemoryKey.decode(ByteBuffer.allocate(23))).hasMessageContaining("24 bytes");
        assertThatThrownBy(() -> remote.read(0, ByteBuffer.allocate(8).asReadOnlyBuffer()))
                .isInstanceOf(ReadOnlyBufferException.class);
        node.close();
        assertThatThrownBy(() -> node.allocateRegion(8)).hasMessageContaining("closed");
        assertThatThrownBy(() -> socket.remoteRegion(Nodes.ANY_LOOPBACK_PORT, key))
                .isInstanceOf(SocketException.class);
        region.close();
    }

    @Test
    void linuxTcpRefuses() {
        assertThatThrownBy(() -> nodes.node(Transport.LINUX_TCP).allocateRegion(8))
                .isInstanceOf(SocketException.class)
                .hasMessageContaining("LINUX_TCP has no remote memory");
    }

    @Test
    void linuxRdmaGrantsNoAtomics() throws Exception {
        MemoryRegion region = nodes.node(Transport.LINUX_RDMA).allocateRegion(8);

        assertThatThrownBy(() -> region.grant(0, 8, READ, ATOMIC))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("LINUX_RDMA has no atomics");
        assertThat(region.grant(0, 8, READ).length()).isEqualTo(8);
    }

    @Test
    void aKeySurvivesAnyByteOrderAndKeepsItsSecretOutOfLogs() throws Exception {
        MemoryRegion region = nodes.node().allocateRegion(16);
        MemoryKey key = region.grant(0, 16, READ);
        ByteBuffer message = ByteBuffer.allocate(100).order(ByteOrder.LITTLE_ENDIAN);
        message.put(key.encode()).putInt(7).flip();

        assertThat(MemoryKey.decode(message)).isEqualTo(key).hasSameHashCodeAs(key);
        assertThat(message.getInt()).isEqualTo(7);
        assertThat(key).isNotEqualTo(region.grant(0, 16, READ)).hasToString("MemoryKey[16 bytes]");
    }

    @Test
    void anOperationWaitsForItsOwnerUntilTheDeliveryTimeout() throws Exception {
        RdsNode ownerNode = nodes.node();
        MemoryKey key = ownerNode.allocateRegion(8).grant(0, 8, ATOMIC);
        RdsSocket patient = Nodes.bind(nodes.node());
        RdsSocket hasty = Nodes.bind(nodes.node(builder -> builder.deliveryTimeout(Duration.ofMillis(100))));
        RdsSocket gone = Nodes.bind(ownerNode);
        InetSocketAddress address = Nodes.addressOf(gone);
        gone.close();

        CompletableFuture<Long> waiting = patient.remoteRegion(address, key).fetchAndAdd(0, 1);
        assertThat(failureOf(hasty.remoteRegion(address, key).fetchAndAdd(0, 100)))
                .isEqualTo(RemoteMemoryException.Reason.CANCELLED);
        Nodes.bind(ownerNode, address);

        assertThat(get(waiting)).isZero();
    }

    @Test
    void anOperationAtAFrozenOwnerIsDroppedAndACancelledOneLeavesItsBufferAlone() throws Exception {
        try (ChildJvm child = ChildJvm.start(Owner.class)) {
            String[] words = child.awaitLine("owner ").split(" ", -1);
            InetSocketAddress address = new InetSocketAddress(
                    Nodes.ANY_LOOPBACK_PORT.getAddress(), Integer.parseInt(words[words.length - 2]));
            MemoryKey key = MemoryKey.decode(ByteBuffer.wrap(HexFormat.of().parseHex(words[words.length - 1])));
            RemoteRegion patient = Nodes.bind(nodes.node(builder -> builder.silenceTimeout(Await.DEADLINE)))
                    .remoteRegion(address, key);
            RdsNode hastyNode = nodes.node(builder -> builder.silenceTimeout(Duration.ofSeconds(2)));
            RemoteRegion hasty = Nodes.bind(hastyNode).remoteRegion(address, key);
            get(patient.read(0, ByteBuffer.allocate(8)));
            get(hasty.read(0, ByteBuffer.allocate(8)));
            ByteBuffer buffer = random(8);

            child.pause();
            assertThat(patient.read(0, buffer).cancel(false)).isTrue();
            assertThat(failureOf(hasty.read(0, ByteBuffer.allocate(8))))
                    .isEqualTo(RemoteMemoryException.Reason.DROPPED);
            child.resume();
            get(patient.read(0, ByteBuffer.allocate(8)));

            assertThat(buffer).isEqualTo(random(8));
            assertThat(hastyNode.stats().counter("links_silent")).isPositive();
        }
    }

    @Test
    void theSmallestNodesMoveMoreThanTheirBuffersInBothDirectionsAtOnce() throws Exception {
        int bytes = 8 * MIB;
        RdsNode[] ends = new RdsNode[2];
        Arrays.setAll(ends, i -> nodes.node(builder -> builder.bufferBytes(MIB)));
        RdsSocket[] sockets = {Nodes.bind(ends[0]), Nodes.bind(ends[1])};
        ByteBuffer[] copies = {ByteBuffer.allocate(bytes), ByteBuffer.allocate(bytes)};
        CompletableFuture<?>[] done = new CompletableFuture<?>[2];
        for (int i = 0; i < 2; i++) {
            MemoryKey key = ends[i].allocateRegion(bytes).grant(0, bytes, READ, WRITE);
            RemoteRegion remote = sockets[1 - i].remoteRegion(Nodes.addressOf(sockets[i]), key);
            done[i] = CompletableFuture.allOf(remote.write(0, random(bytes)), remote.read(0, copies[i]));
        }

        get(CompletableFuture.allOf(done));

        assertThat(copies).allSatisfy(copy -> assertThat(copy.flip()).isEqualTo(random(bytes)));
    }

    /** Prints its port and a key, and serves until its input ends. */
    static final class Owner {
        public static void main(String[] args) throws IOException {
            try (RdsSocket socket = Nodes.bind(RdsNode.shared())) {
                MemoryKey key = RdsNode.shared().allocateRegion(8).grant(0, 8, READ);
                System.out.println("owner " + socket.getLocalPort() + " "
                        + HexFormat.of().formatHex(key.encode().array()));
                System.in.readAllBytes();
            }
        }
    }
}
