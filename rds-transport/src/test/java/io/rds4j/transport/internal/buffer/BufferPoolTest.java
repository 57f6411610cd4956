package io.rds4j.transport.internal.buffer;

import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.rds4j.cong.internal.Budget;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BufferPoolTest {
    private static final int MIB = 1 << 20;

    private final BufferPool<Chunk> pool = new BufferPool<>(2 * MIB, Chunk::new);
    private final Budget.Account account = new Budget(4 * MIB).newAccount();

    @ParameterizedTest
    @CsvSource({"0, 256", "256, 256", "257, 512", "1048576, 1048576"})
    void roundsUpToAPowerOfTwoAndChargesThat(int bytes, int capacity) {
        assertThat(pool.acquire(bytes, account).capacity()).isEqualTo(capacity);
        assertThat(account.heldBytes()).isEqualTo(capacity);
    }

    @Test
    void racingAccountsNeverOverdraw() {
        Budget budget = new Budget(MIB);
        List<Chunk> chunks = IntStream.range(0, 200_000)
                .parallel()
                .mapToObj(i -> {
                    Chunk chunk = pool.acquire(256, budget.newAccount());
                    if (chunk != null && i % 16 != 0) {
                        chunk.release();
                        return null;
                    }
                    return chunk;
                })
                .filter(Objects::nonNull)
                .toList();

        assertThat(chunks.size() * 256L)
                .isEqualTo(budget.usedBytes())
                .isEqualTo(MIB / 16 * 15); // The rest is for assured accounts.
        chunks.parallelStream().forEach(Chunk::release);
        assertThat(budget.usedBytes()).isZero();
    }

    @Test
    void aSlabIsChargedBeforeItIsAllocated() {
        List<Long> chargedMeanwhile = new ArrayList<>();
        BufferPool<Chunk> watched = new BufferPool<>(2 * MIB, place -> {
            chargedMeanwhile.add(account.heldBytes());
            return new Chunk(place);
        });

        watched.acquire(MIB, account);

        assertThat(chargedMeanwhile).containsExactly((long) MIB);
        assertThat(account.heldBytes()).isEqualTo(MIB);
    }

    @Test
    void chunksInUseNeverOverlap() {
        List<Chunk> chunks = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            Chunk chunk = pool.acquire(256, null);
            chunk.buffer().setMemory(chunk.offset(), 256, (byte) i);
            chunks.add(chunk);
        }

        for (int i = 0; i < 200; i++) {
            assertThat(read(chunks.get(i), 256)).containsOnly((byte) i);
        }
    }

    @Test
    void onlyTheLastReleaseReturnsAChunk() {
        Chunk chunk = pool.acquire(1, account);
        chunk.retain();
        chunk.release();
        assertThat(pool.acquire(1, null)).isNotSameAs(chunk);
        assertThat(account.heldBytes()).isEqualTo(256);

        chunk.release();

        assertThat(account.heldBytes()).isZero();
        assertThat(pool.acquire(1, null)).isSameAs(chunk);
    }

    @Test
    void aSecondReleaseIsAnError() {
        Chunk chunk = pool.acquire(1, null);
        chunk.release();

        assertThatIllegalStateException().isThrownBy(chunk::release).withMessageContaining("twice");
    }

    @Test
    void anAccountWithoutRoomGetsNothing() {
        assertThat(pool.acquire(4 * MIB, account)).isNull();
        assertThat(account.heldBytes()).isZero();
        assertThat(pool.allocatedBytes()).isZero();
    }

    @Test
    void freesUnusedSlabsRatherThanGrowPastItsLimit() {
        AtomicInteger slabsFreed = new AtomicInteger();
        Chunk kept = pool.acquire(MIB, null);
        Chunk dropped = pool.acquire(MIB, null);
        kept.slab().beforeFree(slabsFreed::incrementAndGet);
        dropped.slab().beforeFree(slabsFreed::incrementAndGet);
        dropped.release();
        assertThat(pool.allocatedBytes()).isEqualTo(2 * MIB);

        assertThat(pool.acquire(MIB / 2, null)).isNotNull();

        assertThat(slabsFreed).hasValue(1);
        assertThat(pool.allocatedBytes()).isEqualTo(MIB + MIB / 2);
    }

    @Test
    void copiesFromArraysAndBuffers() {
        Chunk chunk = pool.acquire(4, null);
        ByteBuffer source = ByteBuffer.wrap(new byte[] {9, 3, 4});

        chunk.write(0, new byte[] {9, 1, 2}, 1, 2);
        chunk.write(2, source, 1, 2);

        assertThat(read(chunk, 4)).containsExactly(1, 2, 3, 4);
        assertThat(source.position()).isZero();
    }

    @Test
    void racingThreadsNeverShareAChunk() {
        IntStream.range(0, 100_000).parallel().forEach(i -> {
            Chunk chunk = pool.acquire(1, account);
            chunk.buffer().putIntVolatile(chunk.offset(), i);
            assertThat(chunk.buffer().getIntVolatile(chunk.offset())).isEqualTo(i);
            chunk.release();
        });
        pool.trim();

        assertThat(account.heldBytes()).isZero();
        assertThat(pool.allocatedBytes()).isZero();
    }

    @Test
    void tryAcquireTakesOnlyWhatIsFree() {
        assertThat(pool.tryAcquire(1, account)).isNull();
        assertThat(pool.allocatedBytes()).isZero();
        assertThat(account.heldBytes()).isZero();

        pool.acquire(1, null);

        assertThat(pool.tryAcquire(1, account)).isNotNull();
        assertThat(account.heldBytes()).isEqualTo(256);
    }

    @Test
    void theEngineAllocatesSmallSlabsAndOrdersALargeOneOnce() {
        List<Runnable> orders = new ArrayList<>();
        AtomicInteger grown = new AtomicInteger();
        pool.growOn(orders::add, grown::incrementAndGet);
        assertThat(pool.prepare(MIB)).isTrue();
        assertThat(pool.acquireWithoutBlocking(MIB, null)).isNotNull();
        assertThat(pool.acquireWithoutBlocking(4 * MIB, account)).isNull();
        assertThat(orders).as("an account without room orders nothing").isEmpty();

        assertThat(pool.acquireWithoutBlocking(MIB + 1, account)).isNull();
        assertThat(pool.prepare(2 * MIB)).isFalse();
        assertThat(pool.allocatedBytes()).isEqualTo(MIB);
        assertThat(account.heldBytes()).isZero();
        assertThat(orders).hasSize(1);
        orders.remove(0).run();

        assertThat(grown).hasValue(1);
        assertThat(pool.prepare(2 * MIB)).isTrue();
        assertThat(pool.acquireWithoutBlocking(MIB + 1, account)).isNotNull();
        assertThat(account.heldBytes()).isEqualTo(2 * MIB);
        assertThat(pool.prepare(2 * MIB)).isFalse();
        assertThat(orders).hasSize(1);
    }

    @Test
    void anOrderThatCouldNotBePlacedIsPlacedAgain() {
        AtomicInteger attempts = new AtomicInteger();
        pool.growOn(
                order -> {
                    if (attempts.incrementAndGet() == 1) {
                        throw new OutOfMemoryError("injected");
                    }
                    order.run();
                },
                () -> {});

        assertThat(pool.acquireWithoutBlocking(2 * MIB, account)).isNull();
        assertThat(pool.isExhausted()).isTrue();
        pool.allowGrowth();
        pool.prepare(2 * MIB);

        assertThat(pool.acquireWithoutBlocking(2 * MIB, account)).isNotNull();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 64})
    void runningOutOfHeapWhileCuttingASlabChangesNothing(int failingChunk) {
        AtomicInteger made = new AtomicInteger();
        BufferPool<Chunk> starved = new BufferPool<>(2 * MIB, place -> {
            if (made.incrementAndGet() == failingChunk) {
                throw new OutOfMemoryError("injected");
            }
            return new Chunk(place);
        });

        assertThat(starved.acquire(1, account)).isNull();

        assertThat(made).hasValue(failingChunk);
        assertThat(account.heldBytes()).isZero();
        assertThat(starved.allocatedBytes()).isZero();
        assertThat(starved.tryAcquire(1, null)).isNull();
        starved.allowGrowth();
        assertThat(starved.acquire(1, account)).isNotNull();
    }

    @Test
    void aTrimKeepsEveryFreeChunkOfASlabInUse() {
        List<Chunk> chunks =
                IntStream.range(0, 3 * 64).mapToObj(i -> pool.acquire(1, null)).collect(toCollection(ArrayList::new));
        Collections.shuffle(chunks, new Random(1));
        Chunk kept = chunks.remove(0);
        chunks.forEach(Chunk::release);

        pool.trim();

        assertThat(pool.allocatedBytes()).isEqualTo(64 * 256);
        assertThat(Stream.generate(() -> pool.tryAcquire(1, null)).takeWhile(Objects::nonNull))
                .hasSize(63)
                .doesNotHaveDuplicates()
                .allMatch(chunk -> chunk.slab() == kept.slab());
    }

    @Test
    void theLastShareReturnsTheMemoryWhicheverThreadHasIt() {
        for (int round = 0; round < 2_000; round++) {
            Chunk original = pool.acquire(1, account);
            original.write(0, new byte[] {(byte) round}, 0, 1);
            List<Chunk> shares =
                    Stream.generate(() -> pool.share(original)).limit(8).toList();
            original.release();
            assertThat(account.heldBytes()).isEqualTo(256);
            assertThat(read(shares.get(7), 1)).containsExactly(round);

            shares.parallelStream().forEach(share -> {
                share.retain();
                share.release();
                share.release();
            });

            assertThat(account.heldBytes()).isZero();
        }
        pool.trim();
        assertThat(pool.allocatedBytes()).isZero();
    }

    private static byte[] read(Chunk chunk, int length) {
        byte[] bytes = new byte[length];
        chunk.buffer().getBytes(chunk.offset(), bytes);
        return bytes;
    }

    @Test
    void aPoolThatCannotGrowSaysSoOnceAndWaitsToBeAllowedAgain() {
        int mib = 1024 * 1024;
        BufferPool<Chunk> small = new BufferPool<>(mib, Chunk::new);
        AtomicInteger alarms = new AtomicInteger();
        small.onExhausted(alarms::incrementAndGet);
        Chunk held = small.acquire(2 * mib, null);

        assertThat(small.acquire(2 * mib, null)).isNull();
        assertThat(small.acquire(1, null)).isNull();
        assertThat(small.canSupply(2 * mib)).isFalse();
        assertThat(alarms).hasValue(1);

        held.release();
        assertThat(small.canSupply(2 * mib)).isTrue();
        small.allowGrowth();
        assertThat(small.acquire(1, null)).isNotNull();
    }
}
