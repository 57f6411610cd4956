package io.rds4j;

import static io.rds4j.MemoryRegion.Access.ATOMIC;
import static io.rds4j.MemoryRegion.Access.READ;
import static io.rds4j.MemoryRegion.Access.WRITE;
import static io.rds4j.RemoteMemoryContract.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What takes processes of its own: contention between several, and a limit on memory. */
class RemoteMemoryProcessesTest {
    private static final int ADDS = 10_000;
    private static final String OUTCOMES = "outcomes ";
    private static final String DROPPED = "dropped";

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @Test
    void fourProcessesShareACounterWhileLinksAreReset() throws Exception {
        RdsNode node = nodes.node();
        MemoryRegion region = node.allocateRegion(Long.BYTES);
        String port = Integer.toString(Nodes.bind(node).getLocalPort());
        String key = HexFormat.of()
                .formatHex(region.grant(0, Long.BYTES, ATOMIC).encode().array());
        List<String> outcomes = new ArrayList<>();
        ChildJvm.Builder adder = ChildJvm.of(Adder.class).jvmFlags("-XX:TieredStopAtLevel=1");
        try (ChildJvm a = adder.start("TCP", port, key);
                ChildJvm b = adder.start("TCP", port, key);
                ChildJvm c = adder.start("SHARED_MEMORY", port, key);
                ChildJvm d = adder.start("SHARED_MEMORY", port, key)) {
            List<ChildJvm> adders = List.of(a, b, c, d);
            adders.forEach(child -> child.awaitLine("ready"));
            adders.forEach(child -> child.sendLine("go"));
            long[] nextReset = {1_000};
            Await.until("the adders have ended", () -> {
                if (node.stats().counter("memory_requests_served") >= nextReset[0]) {
                    nextReset[0] += 2_000;
                    node.resetLinks();
                }
                return adders.stream().noneMatch(ChildJvm::isAlive);
            });
            for (ChildJvm child : adders) {
                assertThat(child.awaitExit()).as(child.output()).isZero();
                outcomes.addAll(Arrays.asList(
                        child.awaitLine(OUTCOMES).replace(OUTCOMES, "").split(" ")));
            }
        }
        region.close();

        long total = region.buffer().getLong(0);
        List<Long> olds = outcomes.stream()
                .filter(outcome -> !outcome.equals(DROPPED))
                .map(Long::valueOf)
                .toList();
        assertThat(outcomes).hasSize(4 * ADDS).contains(DROPPED);
        assertThat(olds).doesNotHaveDuplicates().allMatch(old -> old >= 0 && old < total);
        assertThat(olds.size()).isGreaterThan(2 * ADDS);
        assertThat(total).isBetween((long) olds.size(), (long) outcomes.size());
    }

    @Test
    void aGibibyteGoesBothWaysInLittleMoreMemoryThanItsRegion() {
        try (ChildJvm child = ChildJvm.of(Gibibyte.class)
                .jvmFlags("-Xmx48m", "-XX:MaxDirectMemorySize=1056m")
                .start()) {
            assertThat(child.awaitExit()).as(child.output()).isZero();
        }
    }

    /** Takes the transport, the owner's port and the key. Prints each old value, or that the add was dropped. */
    static final class Adder {
        private static final int BATCH = 20;

        public static void main(String[] args) throws Exception {
            try (RdsNode node = RdsNode.builder()
                            .transport(Transport.valueOf(args[0]))
                            .build();
                    RdsSocket socket = node.bind(Nodes.ANY_LOOPBACK_PORT)) {
                RemoteRegion counter = socket.remoteRegion(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[1])),
                        MemoryKey.decode(ByteBuffer.wrap(HexFormat.of().parseHex(args[2]))));
                System.out.println("ready");
                System.in.read();
                StringJoiner outcomes = new StringJoiner(" ", OUTCOMES, "");
                for (int done = 0; done < ADDS; done += BATCH) {
                    List<CompletableFuture<Long>> adds = IntStream.range(0, BATCH)
                            .mapToObj(i -> counter.fetchAndAdd(0, 1))
                            .toList();
                    if (done % 1_000 == 500) {
                        node.resetLinks();
                    }
                    adds.forEach(add -> outcomes.add(outcomeOf(add)));
                }
                System.out.println(outcomes);
            }
        }

        private static String outcomeOf(CompletableFuture<Long> add) {
            try {
                return add.join().toString();
            } catch (CompletionException failure) {
                if (((RemoteMemoryException) failure.getCause()).reason() != RemoteMemoryException.Reason.DROPPED) {
                    throw failure;
                }
                return DROPPED;
            }
        }
    }

    /** One write and one read of 1 GiB. The local pieces overlap, so that only the region is large. */
    static final class Gibibyte {
        private static final int PIECES = 1024;

        public static void main(String[] args) throws Exception {
            try (RdsNode ownerNode = RdsNode.builder().build();
                    RdsNode peerNode =
                            RdsNode.builder().transport(Transport.TCP).build();
                    RdsSocket owner = Nodes.bind(ownerNode);
                    RdsSocket peer = Nodes.bind(peerNode);
                    MemoryRegion region = ownerNode.allocateRegion(PIECES * MIB)) {
                RemoteRegion remote =
                        peer.remoteRegion(Nodes.addressOf(owner), region.grant(0, PIECES * MIB, READ, WRITE));
                ByteBuffer pattern = RemoteMemoryContract.random(MIB + PIECES);
                ByteBuffer scratch = ByteBuffer.allocate(MIB);
                ByteBuffer[] pieces = new ByteBuffer[PIECES];

                Arrays.setAll(pieces, i -> pattern.slice(i, MIB));
                remote.write(0, pieces).join();
                Arrays.setAll(pieces, i -> i % 93 == 0 ? ByteBuffer.allocate(MIB) : scratch.duplicate());
                remote.read(0, pieces).join();

                for (int i = 0; i < PIECES; i++) {
                    assertThat(region.buffer().slice(i * MIB, MIB)).isEqualTo(pattern.slice(i, MIB));
                    if (i % 93 == 0) {
                        assertThat(pieces[i].flip()).isEqualTo(pattern.slice(i, MIB));
                    }
                }
            }
        }
    }
}
