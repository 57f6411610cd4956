package io.rds4j.transport.internal.buffer;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoansTest {
    private static final int MIB = 1 << 20;
    private static final int LIMIT_BYTES = 8 * MIB;

    private final BufferPool<Chunk> pool = new BufferPool<>(LIMIT_BYTES, Chunk::new);

    /** Views that are kept stand for a collector that never comes. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void thePoolKeepsItsBoundAndServesEverySizeThoughAllViewsAreKept(boolean rising) {
        List<ByteBuffer> kept = new ArrayList<>();
        for (int step = 0; step < 10; step++) {
            int size = rising ? (MIB / 4) << (step % 5) : (4 * MIB) >> (step % 5);
            List<Chunk> burst = new ArrayList<>();
            for (int i = 0; i < LIMIT_BYTES / size; i++) {
                Chunk chunk = pool.acquire(size, null);
                chunk.write(1, new byte[] {(byte) i}, 0, 1);
                ByteBuffer view = chunk.slab().lend(chunk.offset() + 1, 1);
                assertThat(view.isReadOnly()).isTrue();
                assertThat(view).isEqualTo(ByteBuffer.wrap(new byte[] {(byte) i}));
                kept.add(view);
                burst.add(chunk);
            }
            burst.forEach(Chunk::release);
            assertThat(pool.allocatedBytes()).isEqualTo(LIMIT_BYTES);
        }
        pool.trim();

        int firstSize = rising ? MIB / 4 : 4 * MIB;
        assertThat(kept.stream().filter(ByteBuffer::isDirect)).hasSize(2 * LIMIT_BYTES / 2 / firstSize);
        assertThat(pool.allocatedBytes()).isZero();
        assertThat(kept).allMatch(view -> view.get(0) >= 0, "can still be read");
    }

    @Test
    void whatWaitsForTheCollectorCountsTowardsTheBound() {
        ByteBuffer kept = lendAndAbandon(4 * MIB);

        assertThat(pool.acquire(8 * MIB, null)).isNotNull();
        assertThat(pool.acquire(2 * MIB, null)).isNotNull();

        assertThat(pool.acquire(MIB, null)).isNull();
        assertThat(kept.isDirect()).isTrue();
    }

    @Test
    void anAbandonedSlabIsUsedAgain() {
        ByteBuffer kept = lendAndAbandon(MIB);

        pool.acquire(MIB, null).write(0, new byte[] {42}, 0, 1);

        assertThat(kept.get(0)).isEqualTo((byte) 42);
    }

    @Test
    void lendingResumesOnceTheCollectorHasBeen() {
        ByteBuffer[] kept = {lendAndAbandon(4 * MIB)};
        Slab next = pool.acquire(1, null).slab();
        System.gc();
        assertThat(next.lend(0, 1).isDirect()).isFalse();
        assertThat(kept[0].get(0)).isZero();

        kept[0] = null;

        Await.until("the abandoned slab is collected", () -> {
            System.gc();
            return next.lend(0, 1).isDirect();
        });
    }

    private ByteBuffer lendAndAbandon(int bytes) {
        Chunk chunk = pool.acquire(bytes, null);
        ByteBuffer view = chunk.slab().lend(0, 1);
        chunk.release();
        pool.trim();
        return view;
    }
}
