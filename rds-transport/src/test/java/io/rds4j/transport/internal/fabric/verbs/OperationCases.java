package io.rds4j.transport.internal.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rds4j.fixtures.Await;
import io.rds4j.transport.internal.ring.Adapter;
import io.rds4j.transport.internal.ring.QueuePairEnd;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One-sided requests from the dialler, on memory of the acceptor. */
class OperationCases extends BareLink {
    private static final int BYTES = 64 * 1024;
    private static final Shape SHAPE = new Shape(32, 4096, 8, false);

    private final ByteBuffer here = ByteBuffer.allocateDirect(BYTES).order(ByteOrder.nativeOrder());
    private final ByteBuffer there = ByteBuffer.allocateDirect(BYTES).order(ByteOrder.nativeOrder());
    private final List<Operations.Outcome> outcomes = new ArrayList<>();
    private VerbsQueuePair queuePair;
    private Operations operations;
    private Registration local;

    OperationCases() throws IOException {}

    @BeforeEach
    void connect() throws IOException {
        connect(SHAPE, SHAPE);
        queuePair = (VerbsQueuePair) dialler.queuePair();
        operations = queuePair.operations();
        local = queuePair.device().register(here, 0, BYTES, Set.of());
    }

    @Test
    void aChainWritesPiecesAndReadsThemBack() throws IOException {
        Registration remote = grant(Registration.Access.READ, Registration.Access.WRITE);
        byte[] data = QueuePairEnd.payload(1, 20_000);
        here.put(0, data);

        operations
                .write(local, 0, 5000, remote.address(8), remote.remoteKey())
                .write(local, 5000, 15_000, remote.address(5008), remote.remoteKey())
                .read(local, 30_000, 20_000, remote.address(8), remote.remoteKey())
                .post(outcomes::add);
        assertThat(operations.room()).isEqualTo(5);
        awaitOutcomes(1);

        assertThat(outcomes).containsExactly(Operations.Outcome.SUCCESS);
        assertThat(operations.room()).isEqualTo(8);
        assertThat(there.slice(8, 20_000)).isEqualTo(ByteBuffer.wrap(data));
        assertThat(here.slice(30_000, 20_000)).isEqualTo(ByteBuffer.wrap(data));
        assertThat(remote.address(0)).isLessThan(Natives.pageBytes());
    }

    @Test
    void atomicsReturnTheOldValue() throws IOException {
        Registration remote = grant(Registration.Access.ATOMIC);
        there.putLong(16, 40);

        operations
                .fetchAndAdd(local, 0, remote.address(16), remote.remoteKey(), 2)
                .post(outcomes::add);
        operations
                .compareAndSwap(local, 8, remote.address(16), remote.remoteKey(), 42, 7)
                .compareAndSwap(local, 16, remote.address(16), remote.remoteKey(), 42, 9)
                .post(outcomes::add);
        awaitOutcomes(2);

        assertThat(List.of(here.getLong(0), here.getLong(8), here.getLong(16))).containsExactly(40L, 42L, 7L);
        assertThat(there.getLong(16)).isEqualTo(7);
    }

    @Test
    void aRefusedChainIsDeniedAndThoseAfterItAreDropped() throws IOException {
        Registration remote = grant(Registration.Access.READ);
        here.putLong(0, -1);

        operations.write(local, 0, 8, remote.address(0), remote.remoteKey()).post(outcomes::add);
        operations.read(local, 8, 8, remote.address(0), remote.remoteKey()).post(outcomes::add);
        assertThatIOException().isThrownBy(() -> QueuePairEnd.runUntil(() -> false, dialler));
        dialler.close();

        assertThat(outcomes).containsExactly(Operations.Outcome.DENIED, Operations.Outcome.DROPPED);
        assertThat(there.getLong(0)).isZero();
    }

    @Test
    void aWindowAcrossLinksServesTheNextLinkAndThenLeavesNothingBehind() throws IOException {
        Adapter.Window window = acceptor.queuePair().adapter().exposeAcrossLinks(there, 8, 8, false, true);
        dialler.close();
        acceptor.close();
        connect();
        here.putLong(0, 42);

        operations.write(local, 0, 8, window.address(), window.key()).post(outcomes::add);
        awaitOutcomes(1);
        window.close();

        assertThat(outcomes).containsExactly(Operations.Outcome.SUCCESS);
        assertThat(there.getLong(8)).isEqualTo(42);
    }

    private Registration grant(Registration.Access... access) throws IOException {
        return ((VerbsQueuePair) acceptor.queuePair()).device().register(there, 0, BYTES, Set.of(access));
    }

    private void awaitOutcomes(int count) {
        Await.until("the chains are done", () -> {
            dialler.poll();
            return outcomes.size() == count;
        });
    }
}
