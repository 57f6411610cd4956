package io.rds4j;

import static io.rds4j.MemoryRegion.Access.ATOMIC;
import static io.rds4j.MemoryRegion.Access.READ;
import static io.rds4j.MemoryRegion.Access.WRITE;
import static io.rds4j.RemoteMemoryException.Reason.ACCESS_DENIED;
import static io.rds4j.RemoteMemoryException.Reason.CANCELLED;
import static io.rds4j.RemoteMemoryException.Reason.DROPPED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What remote memory promises, on whichever transport a subclass names. */
abstract class RemoteMemoryContract {
    static final int MIB = 1024 * 1024;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    RdsNode ownerNode;
    RdsNode peerNode;
    RdsSocket owner;
    RdsSocket peer;

    abstract Transport transport();

    RdsNode newNode() {
        return nodes.node(transport());
    }

    InetSocketAddress anyPort() throws IOException {
        return Nodes.ANY_LOOPBACK_PORT;
    }

    /** Far more than the transport moves while a test runs. */
    int endlessMebibytes() {
        return 40_000;
    }

    @BeforeEach
    void startNodes() throws IOException {
        ownerNode = newNode();
        peerNode = newNode();
        owner = Nodes.bind(ownerNode, anyPort());
        peer = Nodes.bind(peerNode, anyPort());
    }

    @Test
    void aKeyTravelsInADatagramAndOpensOnlyItsRange() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(100);
        owner.send(region.grant(10, 20, READ, WRITE).encode(), Nodes.addressOf(peer));
        ByteBuffer datagram = ByteBuffer.allocate(MemoryKey.BYTES);
        InetSocketAddress source = peer.receive(datagram);
        MemoryKey key = MemoryKey.decode(datagram.flip());

        get(peer.remoteRegion(source, key).write(5, random(15)));

        assertThat(key.length()).isEqualTo(20);
        assertThat(region.buffer()).isEqualTo(ByteBuffer.allocate(100).put(15, random(15), 0, 15));
        assertThat(peerNode.stats().connections())
                .allSatisfy(connection -> assertThat(connection.transport()).isEqualTo(transport()));
    }

    @Test
    void readsAndWritesOfAnyLengthAreScatteredOverTheirBuffers() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(3 * MIB);
        RemoteRegion remote = open(region.grant(1, 3 * MIB - 1, READ, WRITE));
        for (int length : new int[] {0, 1, 16_320, 16_321, 65_472, 65_473, 65_537, MIB + 1, 3 * MIB - 4}) {
            ByteBuffer data = random(length);
            int cut = length / 3;
            ByteBuffer direct = ByteBuffer.allocateDirect(length - cut).put(0, data, cut, length - cut);
            ByteBuffer[] from = {data.slice(0, cut).asReadOnlyBuffer(), ByteBuffer.allocate(0), direct};
            ByteBuffer[] into = {
                ByteBuffer.allocateDirect(cut),
                ByteBuffer.allocate(length - cut + 2).position(2)
            };

            get(remote.write(3, from));
            get(remote.read(3, into));

            assertThat(region.buffer().slice(4, length)).isEqualTo(data);
            assertThat(from).noneMatch(ByteBuffer::hasRemaining);
            assertThat(into).noneMatch(ByteBuffer::hasRemaining);
            assertThat(into[0].flip()).isEqualTo(data.slice(0, cut));
            assertThat(into[1].position(2)).isEqualTo(data.slice(cut, length - cut));
        }
    }

    @Test
    void atomicsReturnTheOldWord() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(32);
        region.buffer().putLong(16, 40);
        RemoteRegion remote = open(region.grant(8, 16, ATOMIC));

        assertThat(get(remote.fetchAndAdd(8, 2))).isEqualTo(40);
        assertThat(get(remote.compareAndSwap(8, 41, 7))).isEqualTo(42);
        assertThat(get(remote.compareAndSwap(8, 42, 7))).isEqualTo(42);
        assertThat(get(remote.fetchAndAdd(8, -8))).isEqualTo(7);
        assertThat(region.buffer().getLong(16)).isEqualTo(-1);
    }

    @Test
    void maskedAtomicsKeepToTheirBits() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(8);
        region.buffer().putLong(0, 0x0001_00ff_ffffL);
        RemoteRegion remote = open(region.grant(0, 8, ATOMIC));

        assertThat(get(remote.fetchAndAdd(0, 0x0001_0001_0002L, 0x8000_8000_8000L)))
                .isEqualTo(0x0001_00ff_ffffL);
        assertThat(get(remote.compareAndSwap(0, 0x77, 0xff, -1, -1))).isEqualTo(0x0002_0100_0001L);
        assertThat(get(remote.compareAndSwap(0, 0x7701, 0xff, 0xabcd_abcd, 0xff00)))
                .isEqualTo(0x0002_0100_0001L);
        assertThat(region.buffer().getLong(0)).isEqualTo(0x0002_0100_ab01L);
    }

    @Test
    void operationsTakeEffectInTheOrderInWhichTheyWereStarted() throws Exception {
        RemoteRegion remote = open(ownerNode.allocateRegion(MIB).grant(0, MIB, READ, WRITE, ATOMIC));
        ByteBuffer before = ByteBuffer.allocate(MIB);
        ByteBuffer after = ByteBuffer.allocate(MIB);

        List<CompletableFuture<?>> earlier = List.of(
                remote.write(0, random(MIB)), remote.read(0, before), remote.write(MIB - 8, ByteBuffer.allocate(8)));
        List<CompletableFuture<Long>> tickets = IntStream.range(0, 100)
                .mapToObj(i -> remote.fetchAndAdd(MIB - 8, 1))
                .toList();
        get(remote.read(0, after));

        assertThat(earlier).allSatisfy(future -> assertThat(future).isCompleted());
        assertThat(before.flip()).isEqualTo(random(MIB));
        assertThat(tickets.stream().map(CompletableFuture::join))
                .isEqualTo(LongStream.range(0, 100).boxed().toList());
        assertThat(after.order(ByteOrder.nativeOrder()).getLong(MIB - 8)).isEqualTo(100);
    }

    @Test
    void aDatagramSentAfterAWriteFindsItsBytesAndOneAfterAReadFreesThem() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(2 * MIB);
        RemoteRegion remote = open(region.grant(0, 2 * MIB, READ, WRITE));
        ByteBuffer copy = ByteBuffer.allocate(2 * MIB);

        CompletableFuture<Void> written = remote.sendAfter(remote.write(0, random(2 * MIB)), random(1));
        CompletableFuture<Void> read = remote.sendAfter(remote.read(0, copy), random(2));
        owner.receive(datagram -> assertThat(datagram.payload()).isEqualTo(random(1)));
        assertThat(region.buffer()).isEqualTo(random(2 * MIB));
        owner.receive(datagram -> assertThat(datagram.payload()).isEqualTo(random(2)));
        region.buffer().put(new byte[2 * MIB]);

        get(CompletableFuture.allOf(written, read));
        assertThat(copy.flip()).isEqualTo(random(2 * MIB));
    }

    @Test
    void aDatagramIsNotSentAfterAnOperationThatFailed() throws Exception {
        RemoteRegion remote = open(ownerNode.allocateRegion(8).grant(0, 8, WRITE));

        CompletableFuture<Void> untrue = remote.sendAfter(remote.write(1, random(8)), random(1));
        get(remote.sendAfter(remote.write(0, random(8)), random(2)));

        assertThat(failureOf(untrue)).isEqualTo(ACCESS_DENIED);
        owner.receive(datagram -> assertThat(datagram.payload()).isEqualTo(random(2)));
    }

    @Test
    void badAccessFailsThatOperationOnly() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(MIB + 16);
        RemoteRegion all = open(region.grant(8, MIB, READ, WRITE, ATOMIC));
        RemoteRegion readOnly = open(region.grant(8, MIB, READ));
        RemoteRegion writeOnly = open(region.grant(8, MIB, WRITE));
        ByteBuffer forged = region.grant(8, MIB, WRITE).encode();
        forged.put(3, (byte) ~forged.get(3));
        ByteBuffer untouched = random(8);
        get(all.read(0, ByteBuffer.allocate(8)));
        get(readOnly.read(0, ByteBuffer.allocate(8)));

        Nodes.send(peer, Nodes.addressOf(owner), "before");
        List<CompletableFuture<?>> bad = List.of(
                open(MemoryKey.decode(forged)).write(0, random(MIB)),
                all.write(1, random(MIB)),
                all.write(-1, random(8)),
                all.write(Long.MAX_VALUE, random(8)),
                all.read(MIB - 7, untouched),
                all.fetchAndAdd(4, 1),
                all.fetchAndAdd(MIB, 1),
                readOnly.write(0, random(8)),
                readOnly.compareAndSwap(0, 0, 1),
                writeOnly.read(0, untouched));
        CompletableFuture<Long> good = all.fetchAndAdd(0, 0);
        Nodes.send(peer, Nodes.addressOf(owner), "after");

        assertThat(bad).allSatisfy(future -> assertThat(failureOf(future)).isEqualTo(ACCESS_DENIED));
        assertThat(get(good)).isZero();
        assertThat(region.buffer()).isEqualTo(ByteBuffer.allocate(MIB + 16));
        assertThat(untouched).isEqualTo(random(8));
        assertThat(Nodes.receive(owner).text()).isEqualTo("before");
        assertThat(Nodes.receive(owner).text()).isEqualTo("after");
        assertThat(peerNode.stats().counter("links_lost")).isZero();
    }

    @Test
    void aGrantForOneUseAllowsOneOperationOfAnyLength() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(2 * MIB);
        RemoteRegion writable = open(region.grantOnce(0, 2 * MIB, WRITE));
        RemoteRegion readable = open(region.grantOnce(0, 2 * MIB, READ));
        RemoteRegion word = open(region.grantOnce(0, 8, ATOMIC));
        ByteBuffer copy = ByteBuffer.allocate(2 * MIB);

        assertThat(failureOf(writable.write(1, random(2 * MIB)))).isEqualTo(ACCESS_DENIED);
        List<CompletableFuture<?>> twice = List.of(
                writable.write(0, random(2 * MIB)), writable.write(0, ByteBuffer.allocate(2 * MIB)),
                readable.read(0, copy), readable.read(0, ByteBuffer.allocate(2 * MIB)),
                word.fetchAndAdd(0, 1), word.fetchAndAdd(0, 1));

        for (int i = 0; i < twice.size(); i += 2) {
            get(twice.get(i));
            assertThat(failureOf(twice.get(i + 1))).isEqualTo(ACCESS_DENIED);
        }
        assertThat(copy.flip()).isEqualTo(random(2 * MIB));
        assertThat(peerNode.stats().counter("links_lost")).isZero();
    }

    @Test
    void nothingChangesOnceARevocationHasReturned() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(MIB);
        MemoryKey key = region.grant(0, MIB, WRITE);
        RemoteRegion other = open(region.grant(0, MIB, READ));
        RemoteRegion remote = open(key);
        ByteBuffer data = random(MIB);
        get(remote.write(0, data.duplicate()));
        List<CompletableFuture<Void>> writes = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            writes.add(remote.write(0, data.duplicate()));
        }

        region.revoke(key);
        region.buffer().put(new byte[MIB]);

        assertThat(failureOf(remote.write(0, data))).isEqualTo(ACCESS_DENIED);
        for (CompletableFuture<Void> write : writes) {
            assertThat(failureOf(write)).isIn(null, ACCESS_DENIED);
        }
        ByteBuffer copy = random(MIB);
        get(other.read(0, copy));
        assertThat(copy.flip()).isEqualTo(ByteBuffer.allocate(MIB));
        assertThat(peerNode.stats().counter("links_lost")).isZero();
    }

    @Test
    void closingARegionEndsItsGrantsAndLeavesItsBuffersValid() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(8);
        ByteBuffer kept = region.buffer();
        RemoteRegion remote = open(region.grant(0, 8, ATOMIC));
        get(remote.fetchAndAdd(0, 5));

        region.close();

        assertThat(failureOf(remote.fetchAndAdd(0, 1))).isEqualTo(ACCESS_DENIED);
        assertThat(kept.getLong(0)).isEqualTo(5);
        assertThatThrownBy(() -> region.grant(0, 8, READ)).isInstanceOf(IllegalStateException.class);
        assertThat(peerNode.stats().counter("links_lost")).isZero();
    }

    @Test
    void anOwnerThatReadsNoDatagramsStillServes() throws Exception {
        RemoteRegion remote = open(ownerNode.allocateRegion(8).grant(0, 8, ATOMIC));
        owner.setReceiveBufferSize(64 * 1024);
        Await.until("the owner's port is congested", () -> {
            peer.trySend(ByteBuffer.allocate(32 * 1024), Nodes.addressOf(owner));
            return peerNode.stats().connections().stream()
                    .anyMatch(connection -> !connection.pausedDestinations().isEmpty());
        });

        assertThat(get(remote.fetchAndAdd(0, 1))).isZero();
        peer.cancelSentTo(Nodes.addressOf(owner));
    }

    @Test
    void datagramsPassWhileAHugeWriteIsUnderWayAndCancellingEndsIt() throws Exception {
        RemoteRegion remote = open(ownerNode.allocateRegion(16 * MIB).grant(0, 16 * MIB, WRITE));
        List<CompletableFuture<Void>> writes = endlessWrites(remote);
        get(writes.get(0));

        Nodes.send(peer, Nodes.addressOf(owner), "meanwhile");
        assertThat(Nodes.receive(owner).text()).isEqualTo("meanwhile");
        assertThat(peerNode.stats().sendBufferBytes()).isLessThanOrEqualTo(5 * MIB);
        peer.cancelSentTo(Nodes.addressOf(owner));

        assertThat(failureOf(writes.get(writes.size() - 1))).isEqualTo(CANCELLED);
        get(remote.write(0, random(8)));
    }

    @Test
    void closingTheSocketEndsItsOperations() throws Exception {
        RemoteRegion remote = open(ownerNode.allocateRegion(16 * MIB).grant(0, 16 * MIB, WRITE));
        List<CompletableFuture<Void>> writes = endlessWrites(remote);
        get(writes.get(0));

        peer.close();

        assertThat(failureOf(writes.get(writes.size() - 1))).isEqualTo(CANCELLED);
        assertThat(writes).allMatch(CompletableFuture::isDone);
        assertThat(failureOf(remote.write(0, random(8)))).isEqualTo(CANCELLED);
    }

    @Test
    void anAtomicNeverRunsTwiceWhenLinksBreak() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(8);
        RemoteRegion remote = open(region.grant(0, 8, ATOMIC));
        Set<Long> olds = new HashSet<>();
        int dropped = 0;
        for (int round = 0; round < 4 || dropped == 0; round++) {
            List<CompletableFuture<Long>> adds = new ArrayList<>();
            IntStream.range(0, 250).forEach(i -> adds.add(remote.fetchAndAdd(0, 1)));
            assertThat(failureOf(adds.get(0))).isIn(null, DROPPED); // So the reset meets a link, and not its set-up.
            // An adapter may end each before the next begins, so the reset must come while they are being started.
            Future<?> reset = CompletableFuture.runAsync((round % 2 == 0 ? ownerNode : peerNode)::resetLinks);
            IntStream.range(0, 250).forEach(i -> adds.add(remote.fetchAndAdd(0, 1)));
            reset.get();

            for (CompletableFuture<Long> add : adds) {
                if (failureOf(add) == null) {
                    assertThat(olds.add(add.join())).as("a new old value").isTrue();
                } else {
                    assertThat(failureOf(add)).isEqualTo(DROPPED);
                    dropped++;
                }
            }
        }
        region.close();

        assertThat(region.buffer().getLong(0)).isBetween((long) olds.size(), (long) olds.size() + dropped);
    }

    RemoteRegion open(MemoryKey key) throws IOException {
        return peer.remoteRegion(Nodes.addressOf(owner), key);
    }

    /** The same bytes for the same length. */
    static ByteBuffer random(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return ByteBuffer.wrap(bytes);
    }

    static <T> T get(CompletableFuture<T> future) throws Exception {
        return future.get(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS);
    }

    /** Waits for the outcome, which is null for success. */
    static RemoteMemoryException.Reason failureOf(CompletableFuture<?> future) throws Exception {
        try {
            get(future);
            return null;
        } catch (ExecutionException failure) {
            return ((RemoteMemoryException) failure.getCause()).reason();
        }
    }

    private List<CompletableFuture<Void>> endlessWrites(RemoteRegion remote) {
        ByteBuffer data = ByteBuffer.allocate(MIB);
        return IntStream.range(0, endlessMebibytes() / 16)
                .mapToObj(i -> remote.write(
                        0,
                        Stream.generate(data::duplicate).limit(i == 0 ? 1 : 16).toArray(ByteBuffer[]::new)))
                .toList();
    }
}
