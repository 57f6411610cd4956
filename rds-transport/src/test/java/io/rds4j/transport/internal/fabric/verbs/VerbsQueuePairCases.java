package io.rds4j.transport.internal.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.SoftRoce;
import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.ring.QueuePairContract;
import io.rds4j.transport.internal.ring.QueuePairEnd;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import org.junit.jupiter.api.Test;

class VerbsQueuePairCases extends QueuePairContract {
    private final VerbsFabric dialling = new VerbsFabric(0, Await.DEADLINE.toNanos(), BareLink.OPTIONS);
    private final VerbsFabric accepting = new VerbsFabric(0, Await.DEADLINE.toNanos(), BareLink.OPTIONS);
    private final Leaks leaks = new Leaks();
    private final long notReadyEvents = SoftRoce.receiverNotReadyEvents();

    VerbsQueuePairCases() throws IOException {}

    @Override
    protected InetAddress address() throws IOException {
        return SoftRoce.address();
    }

    @Override
    protected Ends connect(Carrier dialler, Carrier acceptor) throws IOException {
        return setUp(dialling, dialler, accepting, acceptor);
    }

    @Override
    protected void assertReleased() throws IOException {
        dialling.close();
        accepting.close();
        leaks.assertNone();
        assertThat(SoftRoce.receiverNotReadyEvents()).isEqualTo(notReadyEvents);
    }

    @Test
    void aLastFrameArrivesThoughTheCloseDoesNotWaitForIt() throws IOException {
        dialler.post(0);

        dialler.close();

        assertThatIOException().isThrownBy(() -> QueuePairEnd.runUntil(() -> false, acceptor));
        assertThat(acceptor.received()).containsExactly(0);
    }

    @Test
    void closingKeepsAnInterrupt() throws IOException {
        dialler.post(repeat(depth(), frameBytes()));
        Thread.currentThread().interrupt();

        dialler.close();

        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void endsWithItsTcpConnection() {
        dialler.arm();
        acceptor.stream().close();

        assertThatExceptionOfType(EOFException.class).isThrownBy(() -> QueuePairEnd.runUntil(() -> false, dialler));
        acceptor.close();
    }

    @Test
    void registersASlabOnceAndLetsGoBeforeItIsFreed() throws IOException {
        Device device = ((VerbsQueuePair) dialler.queuePair()).device();
        BufferPool<Chunk> pool = new BufferPool<>(Long.MAX_VALUE, Chunk::new);
        Chunk first = pool.acquire(1000, null);
        Chunk second = pool.acquire(1000, null);

        Registration region = device.registrationOf(first.slab());
        assertThat(device.registrationOf(second.slab())).isSameAs(region);
        assertThat(region.isOpen()).isTrue();

        first.release();
        second.release();
        pool.trim();
        assertThat(region.isOpen()).isFalse();
    }
}
