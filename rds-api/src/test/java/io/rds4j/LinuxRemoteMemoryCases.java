package io.rds4j;

import static io.rds4j.LinuxKernel.DEADLINE;
import static io.rds4j.LinuxKernel.payload;
import static io.rds4j.LinuxKernelCases.MIB;
import static io.rds4j.LinuxKernelCases.assertReceives;
import static io.rds4j.LinuxKernelCases.range;
import static io.rds4j.LinuxKernelCases.send;
import static io.rds4j.MemoryRegion.Access.READ;
import static io.rds4j.MemoryRegion.Access.WRITE;
import static io.rds4j.Nodes.addressOf;
import static io.rds4j.RemoteMemoryContract.failureOf;
import static io.rds4j.RemoteMemoryContract.get;
import static io.rds4j.RemoteMemoryException.Reason.ACCESS_DENIED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.zip.CRC32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Remote memory with the lab's kernel, in both directions. Runs in a guest, started by {@link LinuxRdmaLabTest}. */
class LinuxRemoteMemoryCases {
    private static final int NOTE_BYTES = 8;
    private static final int STREAM_BYTES = 9000;
    private static final String SUCCESS = "status 0";
    private static final String REMOTE_ERROR = "status 1";

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private RdsNode node;
    private RdsSocket socket;
    private InetSocketAddress kernel;

    /** A range of the kernel's, which holds {@code payload(1, length)}. */
    private record Offer(String cookie, MemoryKey key) {}

    @BeforeAll
    static void awaitKernel() {
        LinuxKernel.awaitBoot();
    }

    @BeforeEach
    void connect() throws IOException {
        node = newNode();
        socket = LinuxKernelCases.bind(node, LinuxRdmaLabTest.OWN.get(2));
        kernel = LinuxKernelCases.bindKernel(LinuxKernel.ADDRESS, MIB);
        node.ping(kernel, DEADLINE); // The kernel registers memory through a queue pair.
    }

    @AfterEach
    void closeKernelSockets() throws IOException {
        LinuxKernel.run("close_all");
    }

    @ParameterizedTest
    @CsvSource({"0, 8", "4093, 10000", "0, 1048576", "123, 1048576"})
    void weReadAndWriteWhatTheKernelOffers(int start, int length) throws Exception {
        Offer offer = kernelOffers(start, length, false);
        RemoteRegion remote = socket.remoteRegion(kernel, offer.key());
        ByteBuffer read = ByteBuffer.allocate(length);

        get(remote.read(0, read));
        get(remote.sendAfter(remote.write(3, payload(2, length - 4)), payload(3, NOTE_BYTES)));

        assertThat(read.flip().mismatch(payload(1, length))).isEqualTo(-1);
        assertThat(LinuxKernel.receive(kernel.getPort(), 3, NOTE_BYTES)).containsExactly(3);
        assertThat(LinuxKernel.run("checksum", offer.cookie()))
                .isEqualTo(checksum(payload(1, length).put(3, payload(2, length - 4), 0, length - 4)));
        assertThat(offer.key().length()).isEqualTo(-1);
        assertThat(node.stats().counter("memory_chains_posted")).isEqualTo(2);
        assertThat(node.stats().counter("memory_work_requests")).isEqualTo(length == MIB ? 32 : 2);
        assertThat(release(offer)).isEqualTo("released");
    }

    @Test
    void theDatagramAfterAnOperationReleasesTheKernelsRegionForOneUse() throws Exception {
        Offer silent = kernelOffers(0, 100, true);
        Offer told = kernelOffers(0, 100, true);
        RemoteRegion remote = socket.remoteRegion(kernel, told.key());

        get(socket.remoteRegion(kernel, silent.key()).write(0, payload(2, 100)));
        get(remote.sendAfter(remote.write(0, payload(3, 100)), payload(4, NOTE_BYTES)));

        assertThat(LinuxKernel.receive(kernel.getPort(), 4, NOTE_BYTES)).containsExactly(4);
        assertThat(LinuxKernel.run("checksum", told.cookie())).isEqualTo(checksum(payload(3, 100)));
        assertThat(release(told)).isEqualTo("unknown");
        assertThat(release(silent)).isEqualTo("released");
    }

    @ParameterizedTest
    @ValueSource(strings = {"wrong", "released", "out of range"})
    void whatTheKernelsAdapterDeniesCostsNoDatagram(String fault) throws Exception {
        Offer bad = kernelOffers(0, 100, false);
        ByteBuffer key = bad.key().encode();
        boolean held = !fault.equals("released");
        if (fault.equals("wrong")) {
            key.put(13, (byte) ~key.get(13));
        } else if (!held) {
            assertThat(release(bad)).isEqualTo("released");
        }
        RemoteRegion remote = socket.remoteRegion(kernel, MemoryKey.decode(key));

        send(socket, kernel, 0, 10, STREAM_BYTES);
        CompletableFuture<Void> write = remote.write(fault.equals("out of range") ? MIB : 0, payload(2, 100));
        CompletableFuture<Void> notice = remote.sendAfter(write, payload(99, STREAM_BYTES));
        send(socket, kernel, 10, 10, STREAM_BYTES);

        assertThat(failureOf(write)).isEqualTo(ACCESS_DENIED);
        assertThat(failureOf(notice)).isEqualTo(ACCESS_DENIED);
        send(socket, kernel, 20, 1, STREAM_BYTES);
        if (held) { // The kernel takes no new link while a region of the old one is registered.
            assertThat(release(bad)).isEqualTo("released");
        }
        assertThat(LinuxKernel.receive(kernel.getPort(), 20, STREAM_BYTES)).isEqualTo(range(0, 21));
        assertThat(LinuxKernel.run("checksum", bad.cookie())).isEqualTo(checksum(payload(1, 100)));
        ByteBuffer read = ByteBuffer.allocate(100);
        get(socket.remoteRegion(kernel, kernelOffers(0, 100, false).key()).read(0, read));
        assertThat(read.flip()).isEqualTo(payload(1, 100));
        assertThat(node.stats().counter("links_lost")).isPositive();
        assertThat(node.stats().counter("datagrams_undelivered")).isZero();
    }

    @Test
    void whatCannotWorkIsDeniedWithoutTouchingTheLink() throws Exception {
        RemoteRegion remote =
                socket.remoteRegion(kernel, kernelOffers(64, 100, false).key());
        RemoteRegion noCookie =
                socket.remoteRegion(kernel, node.allocateRegion(8).grant(0, 8, READ));

        assertThatThrownBy(() -> get(remote.fetchAndAdd(0, 1))).hasMessageContaining("LINUX_RDMA has no atomics");
        assertThat(failureOf(remote.compareAndSwap(0, 1, 2))).isEqualTo(ACCESS_DENIED);
        assertThat(failureOf(remote.read(-1, ByteBuffer.allocate(1)))).isEqualTo(ACCESS_DENIED);
        assertThatThrownBy(() -> get(noCookie.read(0, ByteBuffer.allocate(1))))
                .hasMessageContaining("last bytes of a datagram");

        assertThat(node.stats().counter("memory_chains_posted")).isZero();
    }

    @ParameterizedTest
    @CsvSource({"0, 8", "4093, 10000", "123, 1048576"})
    void theKernelReadsAndWritesWhatWeGrant(int start, int length) throws Exception {
        MemoryRegion region = node.allocateRegion(start + length + 1);
        ByteBuffer expected = ByteBuffer.allocate(start + length + 1).put(start, payload(1, length), 0, length);
        region.buffer().put(expected.duplicate());
        String cookie = offer(region.grant(start, length, READ, WRITE));

        assertThat(kernelReads(cookie, length)).isEqualTo(SUCCESS + " " + checksum(payload(1, length)));
        assertReceives(socket, kernel, 0, NOTE_BYTES);
        assertThat(kernelWrites(cookie, 3, 2, length - 4)).isEqualTo(SUCCESS);
        assertReceives(socket, kernel, 2, NOTE_BYTES);

        assertThat(region.buffer().mismatch(expected.put(start + 3, payload(2, length - 4), 0, length - 4)))
                .isEqualTo(-1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"used once", "revoked", "closed", "read-only", "out of range"})
    void whatOurAdapterDeniesCostsNoDatagramAndNoOtherKey(String fault) throws Exception {
        MemoryRegion other = node.allocateRegion(100);
        String good = offer(other.grant(0, 100, WRITE));
        MemoryRegion region = node.allocateRegion(200);
        MemoryKey key =
                switch (fault) {
                    case "used once" -> region.grantOnce(0, 100, READ, WRITE);
                    case "read-only" -> region.grant(0, 100, READ);
                    default -> region.grant(0, 100, READ, WRITE);
                };
        String bad = offer(key);
        assertThat(kernelReads(bad, 100)).isEqualTo(SUCCESS + " " + checksum(ByteBuffer.allocate(100)));
        assertReceives(socket, kernel, 0, NOTE_BYTES);
        if (fault.equals("revoked")) {
            region.revoke(key);
        } else if (fault.equals("closed")) {
            region.close();
        }
        InetSocketAddress bystander = LinuxKernelCases.bindKernel(LinuxKernel.ADDRESS, MIB);

        send(socket, bystander, 0, 10, STREAM_BYTES);
        LinuxKernel.run("send", bystander.getPort(), addressOf(socket), 0, 5, STREAM_BYTES);
        assertThat(kernelWrites(bad, fault.equals("out of range") ? 1 : 0, 2, 100))
                .isEqualTo(REMOTE_ERROR);
        send(socket, bystander, 10, 10, STREAM_BYTES);
        LinuxKernel.run("send", bystander.getPort(), addressOf(socket), 5, 5, STREAM_BYTES);

        assertThat(LinuxKernel.receive(bystander.getPort(), 19, STREAM_BYTES)).isEqualTo(range(0, 20));
        for (int number = 0; number < 10; number++) {
            assertReceives(socket, bystander, number, STREAM_BYTES);
        }
        assertThat(region.buffer()).isEqualTo(ByteBuffer.allocate(200));
        assertThat(kernelWrites(good, 0, 3, 100)).isEqualTo(SUCCESS);
        assertReceives(socket, kernel, 3, NOTE_BYTES);
        assertThat(other.buffer()).isEqualTo(payload(3, 100));
    }

    @Test
    void aKeyThatWasRevokedBeforeItLeftArrivesAsNoCookie() throws Exception {
        MemoryRegion region = node.allocateRegion(8);
        MemoryKey key = region.grant(0, 8, READ);
        region.revoke(key);

        assertThat(offer(key)).isEqualTo("none");
    }

    @Test
    void twoOfOurNodesRunTheProgramOfAnyOtherTransport() throws Exception {
        RdsNode peerNode = newNode();
        RdsSocket peer = LinuxKernelCases.bind(peerNode, LinuxRdmaLabTest.OWN.get(3));
        int length = 2 * MIB + 1;
        MemoryRegion region = node.allocateRegion(length);
        socket.send(region.grantOnce(0, length, READ, WRITE).encode(), addressOf(peer));
        ByteBuffer message = ByteBuffer.allocate(MemoryKey.BYTES);
        RemoteRegion remote = peer.remoteRegion(peer.receive(message), MemoryKey.decode(message.flip()));

        get(remote.write(0, ByteBuffer.allocate(0)));
        get(remote.sendAfter(remote.write(0, payload(1, length)), payload(2, NOTE_BYTES)));

        assertReceives(socket, addressOf(peer), 2, NOTE_BYTES);
        assertThat(region.buffer().mismatch(payload(1, length))).isEqualTo(-1);
        assertThat(failureOf(remote.read(0, ByteBuffer.allocate(1)))).isEqualTo(ACCESS_DENIED);
    }

    private RdsNode newNode() {
        return nodes.node(builder -> LinuxKernelCases.patient(builder, Transport.LINUX_RDMA));
    }

    private Offer kernelOffers(int start, int length, boolean once) throws IOException {
        String cookie = LinuxKernel.run("offer", kernel.getPort(), addressOf(socket), start, length, once);
        ByteBuffer message = ByteBuffer.allocate(NOTE_BYTES + MemoryKey.BYTES);
        assertThat(socket.receive(message)).isEqualTo(kernel);
        assertThat(message.slice(0, NOTE_BYTES)).isEqualTo(payload(length, NOTE_BYTES));
        return new Offer(cookie, MemoryKey.decode(message.flip().position(NOTE_BYTES)));
    }

    private String release(Offer offer) throws IOException {
        return LinuxKernel.run("release", kernel.getPort(), offer.cookie());
    }

    /** Returns the cookie that the kernel's program sees, beside a datagram that has lost the key's bytes. */
    private String offer(MemoryKey key) throws IOException {
        ByteBuffer message = ByteBuffer.allocate(NOTE_BYTES + MemoryKey.BYTES);
        socket.send(message.put(payload(7, NOTE_BYTES)).put(key.encode()).flip(), kernel);
        return LinuxKernel.run("receive_cookie", kernel.getPort(), 7);
    }

    /** The message that goes with it has the number 0. */
    private String kernelReads(String cookie, int length) throws IOException {
        return LinuxKernel.run("read", kernel.getPort(), addressOf(socket), cookie, length);
    }

    /** The bytes, and the message that goes with them, have this number. */
    private String kernelWrites(String cookie, int offset, int number, int length) throws IOException {
        return LinuxKernel.run("write", kernel.getPort(), addressOf(socket), cookie, offset, number, length);
    }

    private static String checksum(ByteBuffer bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes);
        return Long.toString(crc.getValue());
    }
}
