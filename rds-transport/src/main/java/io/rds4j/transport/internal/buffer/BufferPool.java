package io.rds4j.transport.internal.buffer;

import io.rds4j.cong.internal.Budget;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/**
 * Hands out chunks in powers of two, the most recently used first since those are still in the cache. Thread-safe.
 *
 * @param <T> what the chunks are: a subclass can keep its own fields with the memory, and so needs no second pool
 */
public final class BufferPool<T extends Chunk> {
    public static final int MIN_CHUNK_BYTES = 256;

    private static final int CHUNKS_PER_SMALL_SLAB = 64;
    private static final int SHARED_SLAB_BYTES = 256 * 1024;

    /** Room for one slab of each shared size, which even the smallest pool needs. */
    private static final long SLACK_BYTES = 2 * 1024 * 1024;

    private final SpinLock lock = new SpinLock();
    private final List<ArrayDeque<Chunk>> freeBySize = new ArrayList<>();
    private final Function<Chunk.Place, T> factory;
    private final long limitBytes;
    private final AtomicLong allocatedBytes = new AtomicLong();

    private volatile boolean exhausted;
    private Runnable onExhausted = () -> {};

    /**
     * A pool that frees its unused slabs rather than grow past {@code limitBytes}. Slabs that are only partly in use can
     * take it to half as much again.
     */
    public BufferPool(long limitBytes, Function<Chunk.Place, T> factory) {
        this.limitBytes = limitBytes;
        this.factory = factory;
        for (int i = 0; i < Integer.SIZE; i++) {
            freeBySize.add(new ArrayDeque<>(0));
        }
    }

    /** The size of the chunk that holds {@code bytes}. */
    public static int capacityFor(int bytes) {
        return BitUtil.findNextPositivePowerOfTwo(Math.max(bytes, MIN_CHUNK_BYTES));
    }

    /**
     * A chunk of at least {@code bytes} with one reference, charged to {@code account} if there is one.
     *
     * @return null if the account or the JVM has no memory to spare
     */
    @SuppressWarnings("unchecked") // Every chunk came from the factory.
    public @Nullable T acquire(int bytes, Budget.@Nullable Account account) {
        int capacity = capacityFor(bytes);
        Chunk chunk = takeFree(capacity, account);
        return (T) (chunk != null ? chunk : takeGrowing(capacity, account));
    }

    /**
     * Once the pool has failed to grow it runs {@code action}, on any thread, and does not try again until {@link
     * #allowGrowth}: the JVM collects garbage and sleeps before each refusal.
     */
    public void onExhausted(Runnable action) {
        onExhausted = action;
    }

    public void allowGrowth() {
        exhausted = false;
    }

    public boolean isExhausted() {
        return exhausted;
    }

    /** Whether it is worth asking for {@code bytes}. */
    public boolean canSupply(int bytes) {
        if (!exhausted) {
            return true;
        }
        lock.lock();
        try {
            return !freeOfSize(capacityFor(bytes)).isEmpty();
        } finally {
            lock.unlock();
        }
    }

    /** Frees every slab that has no chunk in use. */
    public void trim() {
        Set<Slab> unused = new HashSet<>();
        lock.lock();
        try {
            for (ArrayDeque<Chunk> free : freeBySize) {
                free.stream()
                        .map(Chunk::slab)
                        .filter(slab -> slab.chunksInUse == 0)
                        .forEach(unused::add);
                free.removeIf(chunk -> chunk.slab().chunksInUse == 0);
            }
        } finally {
            lock.unlock();
        }
        for (Slab slab : unused) {
            allocatedBytes.addAndGet(-slab.bytes().capacity());
            slab.free();
        }
    }

    /** Direct memory that the pool holds, in use or not. */
    public long allocatedBytes() {
        return allocatedBytes.get();
    }

    void takeBack(Chunk chunk, Budget.@Nullable Account payer) {
        lock.lock();
        try {
            if (payer != null) {
                payer.refund(chunk.capacity());
            }
            chunk.slab().chunksInUse--;
            freeOfSize(chunk.capacity()).addLast(chunk);
        } finally {
            lock.unlock();
        }
    }

    private @Nullable Chunk takeFree(int capacity, Budget.@Nullable Account account) {
        lock.lock();
        try {
            ArrayDeque<Chunk> free = freeOfSize(capacity);
            if (free.isEmpty() || (account != null && !account.tryCharge(capacity))) {
                return null;
            }
            Chunk chunk = free.removeLast();
            chunk.slab().chunksInUse++;
            chunk.lease(account);
            return chunk;
        } finally {
            lock.unlock();
        }
    }

    /** Charges first, or any number of threads could be allocating against the same room in a budget. */
    private @Nullable Chunk takeGrowing(int capacity, Budget.@Nullable Account account) {
        if (account != null && !tryCharge(account, capacity)) {
            return null;
        }
        Chunk chunk = takeFree(capacity, null);
        while (chunk == null && !exhausted && grow(capacity)) {
            chunk = takeFree(capacity, null);
        }
        if (chunk != null) {
            chunk.lease(account);
        } else if (account != null) {
            refund(account, capacity);
        }
        return chunk;
    }

    private boolean tryCharge(Budget.Account account, int bytes) {
        lock.lock();
        try {
            return account.tryCharge(bytes);
        } finally {
            lock.unlock();
        }
    }

    private void refund(Budget.Account account, int bytes) {
        lock.lock();
        try {
            account.refund(bytes);
        } finally {
            lock.unlock();
        }
    }

    private boolean grow(int capacity) {
        int slabBytes = capacity >= SHARED_SLAB_BYTES
                ? capacity
                : Math.min(capacity * CHUNKS_PER_SMALL_SLAB, SHARED_SLAB_BYTES);
        if (allocatedBytes.get() + slabBytes > limitBytes) {
            trim();
        }
        Slab slab = allocate(slabBytes);
        if (slab == null) {
            trim();
            exhausted = true;
            onExhausted.run();
            return false;
        }
        allocatedBytes.addAndGet(slabBytes);
        List<Chunk> chunks = new ArrayList<>();
        for (int offset = 0; offset < slabBytes; offset += capacity) {
            chunks.add(factory.apply(new Chunk.Place(this, slab, offset, capacity)));
        }
        lock.lock();
        try {
            freeOfSize(capacity).addAll(chunks);
        } finally {
            lock.unlock();
        }
        return true;
    }

    private @Nullable Slab allocate(int slabBytes) {
        try {
            return allocatedBytes.get() + slabBytes > limitBytes * 3 / 2 + SLACK_BYTES ? null : new Slab(slabBytes);
        } catch (OutOfMemoryError othersTookTheDirectMemory) {
            return null;
        }
    }

    private ArrayDeque<Chunk> freeOfSize(int capacity) {
        return freeBySize.get(Integer.numberOfTrailingZeros(capacity));
    }
}
