package io.rds4j.transport.internal.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rds4j.fixtures.Await;
import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.ring.Adapter;
import io.rds4j.transport.internal.ring.Adapter.Access;
import io.rds4j.transport.internal.ring.Adapter.Piece;
import io.rds4j.transport.internal.ring.QueuePairEnd;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One-sided requests from the dialler, on memory of the acceptor. */
class OperationCases extends BareLink {
    private static final int BYTES = 64 * 1024;
    private static final Shape SHAPE = new Shape(32, 4096, 8, false);

    private final ByteBuffer here = ByteBuffer.allocateDirect(BYTES).order(ByteOrder.nativeOrder());
    private final ByteBuffer there = ByteBuffer.allocateDirect(BYTES).order(ByteOrder.nativeOrder());
    private final List<String> outcomes = new ArrayList<>();
    private Adapter adapter;
    private Adapter.Window local;

    OperationCases() throws IOException {}

    @BeforeEach
    void connect() throws IOException {
        connect(SHAPE, SHAPE);
        adapter = dialler.queuePair().adapter();
        local = adapter.pin(here);
    }

    @Test
    void aChainGathersPiecesAndScattersThemBack() {
        Adapter.Window remote = grant(new Access(true, true, false, false));
        byte[] data = QueuePairEnd.payload(1, 20_000);
        here.put(15_000, data, 0, 5000).put(0, data, 5000, 15_000);

        adapter.transfer(false, List.of(piece(15_000, 5000), piece(0, 15_000)), remote.address() + 8, remote.key());
        adapter.transfer(true, List.of(piece(30_000, 1), piece(30_001, 19_999)), remote.address() + 8, remote.key());
        post("both");
        assertThat(adapter.room()).isEqualTo(6);
        awaitOutcomes(1);

        assertThat(outcomes).containsExactly("both done");
        assertThat(adapter.room()).isEqualTo(8);
        assertThat(there.slice(8, 20_000)).isEqualTo(ByteBuffer.wrap(data));
        assertThat(here.slice(30_000, 20_000)).isEqualTo(ByteBuffer.wrap(data));
        assertThat(remote.address())
                .as("an offset in a page, and not our address")
                .isLessThan(64 * 1024);
    }

    @Test
    void atomicsReturnTheOldValue() throws IOException {
        Adapter.Window remote = grant(new Access(false, false, true, false));
        there.putLong(16, 40);
        BufferPool<Chunk> pool = new BufferPool<>(Long.MAX_VALUE, Chunk::new);
        List<Chunk> olds = Stream.generate(() -> pool.acquire(8, null)).limit(3).toList();

        adapter.fetchAndAdd(olds.get(0), remote.address() + 16, remote.key(), 2);
        post("add");
        adapter.compareAndSwap(olds.get(1), remote.address() + 16, remote.key(), 42, 7);
        adapter.compareAndSwap(olds.get(2), remote.address() + 16, remote.key(), 42, 9);
        post("swaps");
        awaitOutcomes(2);

        assertThat(olds).map(old -> old.buffer().getLong(old.offset())).containsExactly(40L, 42L, 7L);
        assertThat(there.getLong(16)).isEqualTo(7);
    }

    @Test
    void aRefusedChainIsDeniedAndThoseAfterItAreDropped() {
        Adapter.Window remote = grant(new Access(true, false, false, false));

        write(remote, -1, "write");
        adapter.transfer(true, List.of(piece(8, 8)), remote.address(), remote.key());
        post("read");
        assertThatIOException()
                .isThrownBy(() -> QueuePairEnd.runUntil(() -> false, dialler))
                .withMessageContainingAll("remote access error", "vendor_err 0x", "device rxe0", "peer 10.77.0.2")
                .withMessageContaining("ack timeout 536 ms, traffic class 104");
        dialler.close();

        assertThat(outcomes).containsExactly("write denied");
        assertThat(there.getLong(0)).isZero();
    }

    /** The owner does nothing after it has bound the window, so it is its adapter that refuses. */
    @Test
    void aKeyForOneUseIsEndedByTheNextFrame() throws IOException {
        Adapter.Window remote = grant(new Access(false, true, false, true));
        assertThat(remote.bind()).isTrue();
        acceptor.post(0);
        QueuePairEnd.runUntil(() -> dialler.received().size() == 1, dialler);

        write(remote, 1, "first");
        adapter.invalidateWithNextFrame(remote.key());
        dialler.post(0);
        awaitOutcomes(1);
        write(remote, 2, "second");
        assertThatIOException().isThrownBy(() -> QueuePairEnd.runUntil(() -> false, dialler));
        dialler.close();

        assertThat(outcomes).containsExactly("first done", "second denied");
        assertThat(there.getLong(0)).isOne();
    }

    @Test
    void aWindowAcrossLinksServesTheNextLinkAndThenLeavesNothingBehind() throws IOException {
        Adapter.Window window = acceptor.queuePair().adapter().exposeAcrossLinks(there, 8, 8, false, true);
        dialler.close();
        acceptor.close();
        connect();

        write(window, 42, "write");
        awaitOutcomes(1);
        window.close();
        window.awaitClosed();

        assertThat(outcomes).containsExactly("write done");
        assertThat(there.getLong(8)).isEqualTo(42);
    }

    private Adapter.Window grant(Access access) {
        return acceptor.queuePair().adapter().expose(there, 0, BYTES, access);
    }

    private Piece piece(int offset, int length) {
        return new Piece(local, offset, length);
    }

    private void write(Adapter.Window remote, long word, String name) {
        here.putLong(0, word);
        adapter.transfer(false, List.of(piece(0, 8)), remote.address(), remote.key());
        post(name);
    }

    private void post(String name) {
        adapter.post(() -> outcomes.add(name + " done"), () -> outcomes.add(name + " denied"));
    }

    private void awaitOutcomes(int count) {
        Await.until("the chains are done", () -> {
            dialler.poll();
            return outcomes.size() == count;
        });
    }
}
