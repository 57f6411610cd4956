package io.rds4j;

import static io.rds4j.MemoryRegion.Access.ATOMIC;
import static io.rds4j.MemoryRegion.Access.READ;
import static io.rds4j.MemoryRegion.Access.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.SoftRoce;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The contract, and what only an adapter does. Runs in a guest, started by {@link RemoteMemoryLabTest}. */
class RemoteMemoryRdmaCases extends RemoteMemoryContract {
    @Override
    Transport transport() {
        return Transport.RDMA;
    }

    @Override
    RdsNode newNode() {
        return nodes.node(builder -> RdmaCases.patient(builder).transport(Transport.RDMA));
    }

    @Override
    InetSocketAddress anyPort() throws IOException {
        return new InetSocketAddress(SoftRoce.address(), 0);
    }

    /** Each call that queues a write also moves earlier ones along, which under emulation is slow. */
    @Override
    int endlessMebibytes() {
        return 1_000;
    }

    @AfterEach
    void liftTheLockedMemoryLimit() throws IOException {
        SoftRoce.limitLockedMemory("unlimited");
    }

    @Test
    void eachMebibyteIsOneChainAndTheOwnersNodeServesNothing() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(5 * MIB);
        RemoteRegion remote = open(region.grant(0, 5 * MIB, READ, WRITE, ATOMIC));

        get(remote.write(0, random(5 * MIB)));
        get(remote.read(0, ByteBuffer.allocate(MIB)));
        get(remote.fetchAndAdd(0, 0));

        assertThat(region.buffer()).isEqualTo(random(5 * MIB));
        assertThat(peerNode.stats().counter("memory_chains_posted")).isEqualTo(5 + 1 + 1);
        assertThat(peerNode.stats().counter("memory_work_requests")).isEqualTo(6 * 16 + 1);
        assertThat(ownerNode.stats().counter("memory_leases_given")).isOne();
        assertThat(ownerNode.stats().counter("memory_requests_served")).isZero();
    }

    @Test
    void maskedAtomicsFromTwoLinksLoseNoUpdate() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(8);
        MemoryKey key = region.grant(0, 8, ATOMIC);
        List<RemoteRegion> remotes =
                List.of(open(key), Nodes.bind(newNode(), anyPort()).remoteRegion(Nodes.addressOf(owner), key));

        get(CompletableFuture.allOf(IntStream.range(0, 100)
                .mapToObj(i -> remotes.get(i % 2).fetchAndAdd(0, 1L << (i % 2 * 32), 1L << 31))
                .toArray(CompletableFuture<?>[]::new)));

        assertThat(region.buffer().getLong(0)).isEqualTo(50L << 32 | 50);
    }

    @Test
    void anOwnerWithMixedTransportsKeepsAllAtomicsOnItsCpu() throws Exception {
        RdsNode mixed = nodes.node(RdmaCases::patient);
        InetSocketAddress address = Nodes.addressOf(Nodes.bind(mixed, anyPort()));
        RemoteRegion remote = peer.remoteRegion(address, mixed.allocateRegion(8).grant(0, 8, READ, ATOMIC));

        get(remote.read(0, ByteBuffer.allocate(8)));
        assertThat(get(remote.fetchAndAdd(0, 3))).isZero();
        assertThat(get(remote.fetchAndAdd(0, 3))).isEqualTo(3);

        assertThat(peerNode.stats().counter("memory_chains_posted")).isOne();
        assertThat(mixed.stats().counter("memory_requests_served")).isEqualTo(2);
    }

    @Test
    void aGrantThatCannotBePinnedIsServedInFrames() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(64 * MIB);
        get(open(region.grant(0, 8, WRITE)).write(0, random(8)));
        SoftRoce.limitLockedMemory(Integer.toString(32 * MIB));

        get(open(region.grant(0, 64 * MIB, WRITE)).write(0, random(100_000)));

        assertThat(region.buffer().limit(100_000)).isEqualTo(random(100_000));
        assertThat(ownerNode.stats().counter("memory_requests_served")).isPositive();
        assertThat(peerNode.stats().counter("links_lost")).isZero();
    }
}
