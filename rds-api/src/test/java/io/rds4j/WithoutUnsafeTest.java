package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the transports in a JVM that denies Unsafe, if this release of Java can. */
class WithoutUnsafeTest {
    @Test
    void carriesDatagramsInSilenceAndGivesMemoryBack(@TempDir Path directory) {
        ChildJvm.Builder jvm = ChildJvm.of(WithoutUnsafeTest.class).jvmFlags("-XX:+DisableExplicitGC");
        if (Runtime.version().feature() >= 23) {
            jvm.jvmFlags("--sun-misc-unsafe-memory-access=deny");
        }
        try (ChildJvm child = jvm.start(directory.toString())) {
            assertThat(child.awaitExit()).as(child::output).isZero();
            assertThat(child.output()).isEmpty();
        }
    }

    public static void main(String[] args) throws Exception {
        Path directory = Path.of(args[0]);
        long pid = ProcessHandle.current().pid();
        List<ByteBuffer> kept = new ArrayList<>();
        for (Transport transport : List.of(Transport.TCP, Transport.SHARED_MEMORY)) {
            try (SharedMemoryPeer sender = SharedMemoryPeer.open(transport, directory);
                    SharedMemoryPeer receiver = SharedMemoryPeer.open(transport, directory)) {
                for (int size : new int[] {64, 2 << 20}) {
                    byte[] bytes = new byte[size];
                    new Random(size).nextBytes(bytes);
                    sender.socket()
                            .send(ByteBuffer.wrap(bytes), receiver.socket().getLocalSocketAddress());
                    receiver.socket().receive(datagram -> {
                        assertThat(datagram.payload()).isEqualTo(ByteBuffer.wrap(bytes));
                        kept.add(datagram.payload());
                    });
                }
                MemoryKey key = receiver.node().allocateRegion(8).grant(0, 8, MemoryRegion.Access.READ);
                RemoteRegion remote =
                        sender.socket().remoteRegion(receiver.socket().getLocalSocketAddress(), key);
                remote.sendAfter(remote.read(0, ByteBuffer.allocateDirect(8)), ByteBuffer.allocateDirect(1))
                        .get();
                assertThat(SharedMemoryPeer.mappings(pid, directory)).hasSize(transport == Transport.TCP ? 0 : 2);
            }
            Await.until(
                    "the link is unmapped",
                    () -> SharedMemoryPeer.mappings(pid, directory).isEmpty());
        }
        for (ByteBuffer stale : kept) {
            stale.duplicate().get(new byte[stale.remaining()]); // Whatever it holds now, it must still be there.
        }
    }
}
