package io.rds4j;

import static io.rds4j.MemoryRegion.Access.ATOMIC;
import static io.rds4j.MemoryRegion.Access.READ;
import static io.rds4j.MemoryRegion.Access.WRITE;
import static io.rds4j.RemoteMemoryContract.MIB;
import static io.rds4j.RemoteMemoryContract.get;
import static io.rds4j.RemoteMemoryContract.random;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.Lab;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Checks each kind of datagram and operation on whichever device has an address, and prints what one costs. The lab
 * runs it on its two devices, and {@code lab/adapter} on a real one.
 */
class AdapterCases {
    private static final String ADDRESS = System.getenv().getOrDefault("ADAPTER_ADDRESS", Lab.GUEST_ADDRESS);
    private static final int ROUNDS = Integer.parseInt(System.getenv().getOrDefault("ADAPTER_ROUNDS", "2"));
    private static final int WARM_UP_ROUNDS = 1 + ROUNDS / 10;
    private static final List<String> COUNTERS = List.of(
            "frames_sent",
            "send_posts",
            "send_completions",
            "memory_chains_posted",
            "memory_work_requests",
            "memory_bytes_copied");

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private RdsNode ownerNode;
    private RdsNode peerNode;
    private RdsSocket owner;
    private RdsSocket peer;

    /** All that remote memory promises, on the same device. */
    static class Contract extends RemoteMemoryContract {
        @Override
        Transport transport() {
            return Transport.RDMA;
        }

        @Override
        RdsNode newNode() {
            return nodeIn(nodes);
        }

        @Override
        InetSocketAddress anyPort() {
            return new InetSocketAddress(ADDRESS, 0);
        }
    }

    @BeforeEach
    void startNodes() throws IOException {
        ownerNode = nodeIn(nodes);
        peerNode = nodeIn(nodes);
        owner = Nodes.bind(ownerNode, new InetSocketAddress(ADDRESS, 0));
        peer = Nodes.bind(peerNode, new InetSocketAddress(ADDRESS, 0));
        owner.setSoTimeout(20_000); // Less than the time between heartbeats, which would hide a missed wake-up.
    }

    @AfterEach
    void oneLinkServedThroughout() {
        assertThat(peerNode.stats().counter("links_opened")).isOne();
    }

    @Test
    void datagramsArriveWhole() throws Exception {
        ByteBuffer arrived = ByteBuffer.allocateDirect(MIB);
        for (int length : new int[] {64, 8 * 1024, MIB}) {
            ByteBuffer datagram = random(length);
            measure("datagram of " + length + " bytes", () -> {
                peer.send(datagram.duplicate(), Nodes.addressOf(owner));
                owner.receive(arrived.clear());
                assertThat(arrived.flip()).isEqualTo(datagram);
            });
        }
        peer.flush(Await.DEADLINE);
    }

    @Test
    void anOperationThatHasSucceededIsInPlace() throws Exception {
        MemoryRegion region = ownerNode.allocateRegion(MIB);
        RemoteRegion remote = peer.remoteRegion(Nodes.addressOf(owner), region.grant(0, MIB, READ, WRITE, ATOMIC));
        ByteBuffer inRegion = peerNode.allocateRegion(MIB).buffer();

        for (ByteBuffer local : List.of(ByteBuffer.allocate(MIB), inRegion)) {
            String where = local.isDirect() ? "a region" : "the heap";
            local.put(random(MIB)).flip();
            measure("write of 1 MiB from " + where, () -> {
                get(remote.write(0, stamp(local).duplicate()));
                assertThat(region.buffer()).isEqualTo(local);
            });
            measure("read of 1 MiB into " + where, () -> {
                stamp(region.buffer());
                get(remote.read(0, local.duplicate()));
                assertThat(local).isEqualTo(region.buffer());
            });
        }
        boolean inFrames = peerNode.stats().counter("memory_chains_posted") == 0;
        assertThat(peerNode.stats().counter("memory_bytes_copied"))
                .as("copied: on an adapter, only the heap's bytes")
                .isEqualTo((inFrames ? 4L : 2L) * (WARM_UP_ROUNDS + ROUNDS) * MIB);
        measure("fetch-and-add", () -> {
            long old = get(remote.fetchAndAdd(0, 1));
            assertThat(region.buffer().getLong(0)).isEqualTo(old + 1);
        });
        measure("write of 1 MiB from a region, and its notice", () -> {
            var notice = remote.sendAfter(remote.write(0, stamp(inRegion).duplicate()), random(64));
            owner.receive(ByteBuffer.allocate(64));
            assertThat(region.buffer()).isEqualTo(inRegion);
            get(notice);
        });
    }

    private static RdsNode nodeIn(Nodes nodes) {
        return nodes.node(builder -> RdmaCases.patient(builder).transport(Transport.RDMA));
    }

    /** Changes both ends, so that bytes left from the last round do not pass. */
    private static ByteBuffer stamp(ByteBuffer bytes) {
        return bytes.put(0, (byte) (bytes.get(0) + 1)).put(MIB - 1, (byte) (bytes.get(MIB - 1) + 1));
    }

    /** Prints the sender's counts for one step. The first rounds, which connect, lease and pin, are left out. */
    private void measure(String name, Nodes.Task step) throws Exception {
        for (int round = 0; round < WARM_UP_ROUNDS; round++) {
            step.run();
        }
        NodeStats before = peerNode.stats();
        long startNanos = System.nanoTime();
        for (int round = 0; round < ROUNDS; round++) {
            step.run();
        }
        double micros = (System.nanoTime() - startNanos) / 1e3 / ROUNDS;
        NodeStats after = peerNode.stats();
        StringBuilder line = new StringBuilder(String.format(Locale.ROOT, "each %s: %.1f us", name, micros));
        for (String counter : COUNTERS) {
            double each = (after.counter(counter) - before.counter(counter)) / (double) ROUNDS;
            line.append(String.format(Locale.ROOT, ", %s %.2f", counter, each));
        }
        System.out.println(line);
    }
}
