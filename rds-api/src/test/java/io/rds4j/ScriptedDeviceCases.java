package io.rds4j;

import static io.rds4j.MemoryRegion.Access.ATOMIC;
import static io.rds4j.MemoryRegion.Access.READ;
import static io.rds4j.MemoryRegion.Access.WRITE;
import static io.rds4j.RemoteMemoryContract.MIB;
import static io.rds4j.RemoteMemoryContract.failureOf;
import static io.rds4j.RemoteMemoryContract.get;
import static io.rds4j.RemoteMemoryContract.random;
import static io.rds4j.RemoteMemoryException.Reason.ACCESS_DENIED;
import static io.rds4j.RemoteMemoryException.Reason.DROPPED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ScriptedDevice;
import io.rds4j.fixtures.ScriptedDevice.Value;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What depends on an adapter's limits, features and faults. Started by {@link ScriptedDeviceLabTest}. */
class ScriptedDeviceCases {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    private RdsNode ownerNode;
    private RdsNode peerNode;
    private RdsSocket owner;
    private RdsSocket peer;

    @BeforeEach
    void script() {
        ScriptedDevice.reset();
    }

    @AfterEach
    void nothingIsLeftOnTheDevice() {
        ScriptedDevice.reset();
        if (ownerNode != null) {
            peerNode.close();
            ownerNode.close();
        }
        assertThat(Value.OBJECTS.get()).isZero();
    }

    @Test
    void onIwarpEveryOperationTravelsInFrames() throws Exception {
        Value.IWARP.set(1);
        connect();
        MemoryRegion region = ownerNode.allocateRegion(MIB);
        RemoteRegion remote = open(region.grant(0, MIB, READ, WRITE, ATOMIC));

        get(remote.write(0, random(MIB)));
        assertThat(region.buffer()).isEqualTo(random(MIB));
        assertThat(get(remote.fetchAndAdd(8, 0))).isEqualTo(region.buffer().getLong(8));

        assertThat(Value.TRANSFERS.get()).isZero();
        assertLogged("iWARP device, so remote memory travels in frames");
        assertThatExceptionOfType(SocketException.class)
                .isThrownBy(() -> Nodes.bind(nodes.node(Transport.LINUX_RDMA)))
                .withMessageContaining("iWARP");
    }

    @Test
    void anAdapterWithoutAtomicsNeverSendsThemPastAnOwnersThatHasThem() throws Exception {
        connect();
        Value.ATOMICS.set(0); // The first two nodes have asked already.
        RdsNode lacking = nodes.node(Transport.RDMA);
        MemoryKey key = ownerNode.allocateRegion(8).grant(0, 8, ATOMIC, READ);
        RdsSocket socket = Nodes.bind(lacking);
        Nodes.send(socket, Nodes.addressOf(owner), "hello");
        Nodes.receive(owner);
        Value.ATOMICS.set(1);
        RemoteRegion remote = socket.remoteRegion(Nodes.addressOf(owner), key);

        assertThat(failureOf(remote.fetchAndAdd(0, 1))).isEqualTo(ACCESS_DENIED);

        get(remote.read(0, ByteBuffer.allocate(8)));
        assertThat(lacking.stats().counter("links_lost")).isZero();
        assertLogged("it has no atomics");
        lacking.close();
    }

    @Test
    void aDeviceTooSmallForALinkIsNamedAndAutoUsesTcp() throws IOException {
        Value.QUEUE_DEPTH.set(16);
        connect(builder -> builder.transport(Transport.AUTO).sharedMemoryDirectory(Path.of("/dev/null")));

        ConnectionStats link = peerNode.stats().connections().get(0);
        assertThat(link.transport()).isEqualTo(Transport.TCP);
        assertThat(link.transportReason()).contains("scripted0", "its queues hold 16");
    }

    @Test
    void aRangeLargerThanTheDeviceTakesIsCopiedAndServedInFrames() throws Exception {
        Value.REGION_BYTES.set(8 * MIB);
        connect();
        MemoryRegion region = ownerNode.allocateRegion(9 * MIB);
        ByteBuffer from =
                peerNode.allocateRegion(9 * MIB).buffer().put(random(MIB)).flip();

        get(open(region.grant(0, 9 * MIB, WRITE)).write(0, from.duplicate()));
        assertThat(Value.TRANSFERS.get()).isZero();
        get(open(region.grant(MIB, MIB, WRITE)).write(0, from));

        assertThat(region.buffer().slice(0, MIB))
                .isEqualTo(random(MIB))
                .isEqualTo(region.buffer().slice(MIB, MIB));
        assertThat(peerNode.stats().counter("memory_bytes_copied")).isEqualTo(2 * MIB);
        assertLogged("cannot use the adapter", "takes at most 8388608");
        assertLogged("copy the bytes of a region", "takes at most 8388608");
    }

    @Test
    void aBondingFailoverReplacesTheLink() throws IOException {
        connect();

        Value.CHANGE_ADDRESS.set(1);

        assertLogged("the address has moved");
        exchange();
        assertThat(peerNode.stats().counter("links_opened")).isGreaterThan(1);
    }

    @Test
    void aBondingFailoverLeavesLinuxRdmaListening() throws IOException {
        ownerNode = nodes.node(Transport.LINUX_RDMA);
        peerNode = nodes.node(Transport.LINUX_RDMA);
        owner = Nodes.bind(ownerNode, new InetSocketAddress("127.0.0.1", 4000));
        peer = Nodes.bind(peerNode, new InetSocketAddress("127.0.0.2", 4000));
        exchange();

        Value.CHANGE_ADDRESS.set(1);

        assertLogged("is down", "the address has moved");
        exchange();
    }

    @Test
    void theAckTimeoutAndTheTypeOfServiceFollowTheSettings() throws IOException {
        connect(builder -> builder.silenceTimeout(Duration.ofSeconds(10)).rdmaTypeOfService(104));

        assertThat(Value.ACK_TIMEOUT.get()).as("8 tries of 1.07 s").isEqualTo(18);
        assertThat(Value.TYPE_OF_SERVICE.get()).isEqualTo(104);
        assertThat(Value.UNTUNED_CONNECTIONS.get()).isZero();
    }

    @Test
    void aFailedSendIsLoggedWithTheVendorsError() throws IOException {
        connect();

        Value.FAIL_NEXT_SEND.set(0x81);
        exchange();

        assertLogged("vendor_err 0x81", "device scripted0", "peer 127.0.0.1");
    }

    @Test
    void aSmallDatagramIsSentInlineAndRegistersNoSlab() throws IOException {
        connect();
        peer.send(ByteBuffer.allocate(64), Nodes.addressOf(owner));
        owner.receive(ByteBuffer.allocate(64));
        assertThat(Value.REGISTRATIONS.get()).as("the two rings").isEqualTo(2);

        peer.send(ByteBuffer.allocate(1000), Nodes.addressOf(owner));
        owner.receive(ByteBuffer.allocate(1000));
        assertThat(Value.REGISTRATIONS.get()).isEqualTo(3);
    }

    @Test
    void regionsAreGatheredAndScatteredInPlaceWithinTheDevicesLimits() throws Exception {
        Value.GATHER_ENTRIES.set(8);
        Value.READ_GATHER_ENTRIES.set(4);
        connect();
        MemoryRegion region = ownerNode.allocateRegion(MIB);
        RemoteRegion remote = open(region.grant(0, MIB, READ, WRITE));
        ByteBuffer from = peerNode.allocateRegion(MIB).buffer().put(random(MIB)).flip();
        ByteBuffer into = peerNode.allocateRegion(2 * MIB).buffer().slice(3, MIB);
        System.gc(); // Only the buffers of the two regions are left.

        get(remote.write(0, cut(from, 16)));
        assertThat(Value.TRANSFERS.get()).isEqualTo(16 / 8);
        get(remote.read(0, cut(into, 256)));
        assertThat(Value.TRANSFERS.get()).isEqualTo(16 / 8 + 256 / 4);

        assertThat(region.buffer()).isEqualTo(random(MIB)).isEqualTo(into);
        assertThat(peerNode.stats().counter("memory_bytes_copied")).isZero();
    }

    @Test
    void bytesAreCopiedFromTheFirstBufferThatIsNoRegions() throws Exception {
        connect();
        MemoryRegion region = ownerNode.allocateRegion(3 * MIB);
        region.buffer().put(random(3 * MIB));
        ByteBuffer local = peerNode.allocateRegion(2 * MIB).buffer();
        ByteBuffer[] into = {local.slice(0, MIB), ByteBuffer.allocateDirect(MIB), local.slice(MIB, MIB)};

        get(open(region.grant(0, 3 * MIB, READ)).read(0, into));

        for (int i = 0; i < into.length; i++) {
            assertThat(into[i].flip()).isEqualTo(region.buffer().slice(i * MIB, MIB));
        }
        assertThat(peerNode.stats().counter("memory_bytes_copied")).isEqualTo(2 * MIB);
    }

    @Test
    void aCancelledReadNeverTouchesItsRegionAfterwards() throws Exception {
        connect();
        MemoryRegion region = ownerNode.allocateRegion(MIB);
        region.buffer().put(random(MIB));
        RemoteRegion remote = open(region.grant(0, MIB, READ));
        ByteBuffer into = peerNode.allocateRegion(MIB).buffer();
        CompletableFuture<Void> read = heldAtTheAdapter(() -> remote.read(0, into));

        assertThat(read.cancel(true)).isTrue();
        Value.HOLD_TRANSFERS.set(0);

        get(remote.read(0, ByteBuffer.allocate(8)));
        assertThat(into).isEqualTo(ByteBuffer.allocate(MIB));
        assertLogged("still had the buffers");
    }

    @Test
    void aDroppedReadFailsOnlyOnceTheAdapterHasLetGo() throws Exception {
        connect();
        RemoteRegion remote = open(ownerNode.allocateRegion(MIB).grant(0, MIB, READ));
        ByteBuffer into = peerNode.allocateRegion(MIB).buffer().put(random(MIB)).flip();
        CompletableFuture<Void> read = heldAtTheAdapter(() -> remote.read(0, into));

        peer.cancelSentTo(Nodes.addressOf(owner));
        assertThat(failureOf(read)).isEqualTo(DROPPED);
        Value.HOLD_TRANSFERS.set(0);

        assertThat(into).isEqualTo(random(MIB));
    }

    @Test
    void pinningALargeGrantStallsNoOtherTraffic() throws Exception {
        connect();
        MemoryRegion large = ownerNode.allocateRegion(64 * MIB);
        RemoteRegion leased = Nodes.bind(peerNode)
                .remoteRegion(
                        Nodes.addressOf(owner), ownerNode.allocateRegion(8).grant(0, 8, ATOMIC));
        get(leased.fetchAndAdd(0, 1));
        Value.HOLD_LARGE_PINS.set(64 * MIB);

        CompletableFuture<Void> write = open(large.grant(0, 64 * MIB, WRITE)).write(0, random(8));
        Await.until("the pinning has begun", () -> Value.HELD_PINS.get() == 1);
        exchange();
        assertThat(get(leased.fetchAndAdd(0, 1))).isOne();

        assertThat(write).isNotDone();
        Value.HOLD_LARGE_PINS.set(0);
        get(write);
        assertThat(large.buffer().limit(8)).isEqualTo(random(8));
    }

    @Test
    void onLinuxRdmaAKeyWaitsForItsPinningAndOtherPeersDoNot() throws Exception {
        ownerNode = nodes.node(Transport.LINUX_RDMA);
        peerNode = nodes.node(Transport.LINUX_RDMA);
        owner = Nodes.bind(ownerNode, new InetSocketAddress("127.0.0.1", 4000));
        peer = Nodes.bind(peerNode, new InetSocketAddress("127.0.0.2", 4000));
        RdsSocket user = Nodes.bind(peerNode, new InetSocketAddress("127.0.0.3", 4000));
        MemoryRegion large = ownerNode.allocateRegion(64 * MIB);
        Value.HOLD_LARGE_PINS.set(64 * MIB);

        owner.send(large.grant(0, 64 * MIB, WRITE).encode(), Nodes.addressOf(user));
        Nodes.send(owner, Nodes.addressOf(user), "behind the key");
        Await.until("the pinning has begun", () -> Value.HELD_PINS.get() == 1);
        exchange();
        Value.HOLD_LARGE_PINS.set(0);

        ByteBuffer key = ByteBuffer.allocate(MemoryKey.BYTES);
        user.receive(key);
        assertThat(Nodes.receive(user).text()).isEqualTo("behind the key");
        get(user.remoteRegion(Nodes.addressOf(owner), MemoryKey.decode(key.flip()))
                .write(MIB, random(8)));
        assertThat(large.buffer().slice(MIB, 8)).isEqualTo(random(8));
    }

    @Test
    void aGrantRevokedWhileItIsPinnedGivesNoLease() throws Exception {
        connect();
        MemoryRegion large = ownerNode.allocateRegion(64 * MIB);
        MemoryKey key = large.grant(0, 64 * MIB, WRITE);
        Value.HOLD_LARGE_PINS.set(64 * MIB);
        CompletableFuture<Void> write = open(key).write(0, random(8));
        Await.until("the pinning has begun", () -> Value.HELD_PINS.get() == 1);
        long objects = Value.OBJECTS.get();

        Future<?> closing = nodes.inBackground(large::close);
        Await.until("the region is closed", () -> catchThrowable(() -> large.grant(0, 8, READ)) != null);
        Value.HOLD_LARGE_PINS.set(0);
        closing.get();

        assertThat(Value.OBJECTS.get()).as("with the range unpinned again").isEqualTo(objects);
        assertThat(failureOf(write)).isEqualTo(ACCESS_DENIED);
    }

    @Test
    void aDeviceThatPagesOnDemandPinsNothingLarge() throws Exception {
        Value.PAGES_ON_DEMAND.set(1);
        Value.HOLD_LARGE_PINS.set(64 * MIB);
        connect();
        MemoryRegion large = ownerNode.allocateRegion(64 * MIB);
        ByteBuffer from =
                peerNode.allocateRegion(64 * MIB).buffer().put(random(MIB)).flip();

        get(open(large.grant(0, 64 * MIB, WRITE)).write(MIB, from));

        assertThat(large.buffer().slice(MIB, MIB)).isEqualTo(random(MIB));
        assertThat(Value.ON_DEMAND_REGISTRATIONS.get()).isEqualTo(2);
        ownerNode.close();
        large.close();
    }

    @Test
    void theAdapterEndsEachKeyForOneUse() throws Exception {
        connect();
        MemoryRegion region = ownerNode.allocateRegion(8);

        get(CompletableFuture.allOf(
                open(region.grantOnce(0, 8, WRITE)).write(0, random(8)),
                open(region.grantOnce(0, 8, READ)).read(0, ByteBuffer.allocate(8)),
                open(region.grantOnce(0, 8, ATOMIC)).fetchAndAdd(0, 1)));
        region.close();

        assertThat(Value.INVALIDATIONS.get()).isEqualTo(3);
        assertThat(peerNode.stats().counter("links_lost")).isZero();
    }

    @Test
    void aWriteAndItsNoticeLeaveInOnePostAndWaitForNoAnswer() throws Exception {
        connect();
        MemoryRegion large = ownerNode.allocateRegion(2 * MIB);
        RemoteRegion remote = open(large.grant(0, 2 * MIB, WRITE));
        ByteBuffer notice = random(64);
        Value.HOLD_LARGE_PINS.set(2 * MIB);
        CompletableFuture<Void> write = remote.write(0, random(MIB));
        CompletableFuture<Void> sent = remote.sendAfter(write, notice);
        Value.HOLD_SEND_COMPLETIONS.set(1);
        Value.HOLD_LARGE_PINS.set(0);

        owner.receive(datagram -> assertThat(datagram.payload()).isEqualTo(random(64)));

        assertThat(large.buffer().limit(MIB)).isEqualTo(random(MIB));
        assertThat(write).isNotDone();
        assertThat(Value.MIXED_POSTS.get()).isOne();
        assertThat(Value.FENCED_SENDS.get()).isZero();
        Value.HOLD_SEND_COMPLETIONS.set(0);
        get(sent);
        assertThat(notice.hasRemaining()).isFalse();
        exchange();
    }

    @Test
    void theNoticeOfAReadIsFenced() throws Exception {
        connect();
        RemoteRegion remote = open(ownerNode.allocateRegion(8).grant(0, 8, READ));
        CompletableFuture<Void> read = heldAtTheAdapter(() -> remote.read(0, ByteBuffer.allocate(8)));

        CompletableFuture<Void> sent = remote.sendAfter(read, random(1));

        Await.until("the notice is posted", () -> Value.FENCED_SENDS.get() == 1);
        Value.HOLD_TRANSFERS.set(0);
        get(sent);
        owner.receive(datagram -> assertThat(datagram.payload()).isEqualTo(random(1)));
    }

    @Test
    void aNoticeThatIsWhatTheReadFillsWaitsForIt() throws Exception {
        connect();
        MemoryRegion region = ownerNode.allocateRegion(8);
        region.buffer().put(random(8));
        RemoteRegion remote = open(region.grant(0, 8, READ));

        for (ByteBuffer bytes : List.of(ByteBuffer.allocate(8), ByteBuffer.allocateDirect(8))) {
            CompletableFuture<Void> sent =
                    remote.sendAfter(heldAtTheAdapter(() -> remote.read(0, bytes.duplicate())), bytes);
            Value.HOLD_TRANSFERS.set(0);

            get(sent);
            owner.receive(datagram -> assertThat(datagram.payload()).isEqualTo(random(8)));
        }
    }

    @Test
    void theNoticeOfADroppedWriteIsNotResentButTheDatagramsAroundItAre() throws Exception {
        connect();
        RemoteRegion remote = open(ownerNode.allocateRegion(8).grant(0, 8, WRITE));
        CompletableFuture<Void> write = heldAtTheAdapter(() -> remote.write(0, random(8)));
        long sentBefore = peerNode.stats().counter("datagrams_sent");
        Nodes.send(peer, Nodes.addressOf(owner), "before");
        CompletableFuture<Void> sent = remote.sendAfter(write, random(1));
        Nodes.send(peer, Nodes.addressOf(owner), "after");
        Await.until("all three are posted", () -> peerNode.stats().counter("datagrams_sent") == sentBefore + 3);

        peerNode.resetLinks();

        assertThat(failureOf(sent)).isEqualTo(DROPPED);
        assertThat(Nodes.receive(owner).text()).isEqualTo("before");
        assertThat(Nodes.receive(owner).text()).isEqualTo("after");
    }

    private void connect() throws IOException {
        connect(RdmaCases::patient);
    }

    private void connect(UnaryOperator<RdsNode.Builder> settings) throws IOException {
        ownerNode = nodes.node(builder -> settings.apply(builder.transport(Transport.RDMA)));
        peerNode = nodes.node(builder -> settings.apply(builder.transport(Transport.RDMA)));
        owner = Nodes.bind(ownerNode);
        peer = Nodes.bind(peerNode);
        exchange();
    }

    private void exchange() throws IOException {
        Nodes.send(peer, Nodes.addressOf(owner), "there");
        assertThat(Nodes.receive(owner).text()).isEqualTo("there");
        Nodes.send(owner, Nodes.addressOf(peer), "back");
        assertThat(Nodes.receive(peer).text()).isEqualTo("back");
    }

    private RemoteRegion open(MemoryKey key) throws IOException {
        return peer.remoteRegion(Nodes.addressOf(owner), key);
    }

    private CompletableFuture<Void> heldAtTheAdapter(Supplier<CompletableFuture<Void>> start) {
        long chains = peerNode.stats().counter("memory_chains_posted");
        Value.HOLD_TRANSFERS.set(1);
        CompletableFuture<Void> operation = start.get();
        Await.until("it is posted", () -> peerNode.stats().counter("memory_chains_posted") > chains);
        return operation;
    }

    private void assertLogged(String... parts) {
        Await.until(
                "a line with " + String.join(", ", parts) + " is logged",
                () -> nodes.log().messages().stream()
                        .anyMatch(line -> Stream.of(parts).allMatch(line::contains)));
    }

    private static ByteBuffer[] cut(ByteBuffer whole, int pieces) {
        int length = whole.remaining() / pieces;
        return IntStream.range(0, pieces)
                .mapToObj(i -> whole.slice(i * length, length))
                .toArray(ByteBuffer[]::new);
    }
}
