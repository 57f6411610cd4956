package io.rds4j.transport.internal.buffer;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.Budget;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/**
 * Hands out chunks in powers of two, the most recently used first since those are still in the cache. Thread-safe.
 * Nothing is allocated under its lock, or to take a chunk back.
 *
 * @param <T> what the chunks are: a subclass can keep its own fields with the memory, and so needs no second pool
 */
@SuppressWarnings("unchecked") // Every chunk came from the factory.
public final class BufferPool<T extends Chunk> {
    public static final int MIN_CHUNK_BYTES = 256;

    private static final int CHUNKS_PER_SMALL_SLAB = 64;
    private static final int SHARED_SLAB_BYTES = 256 * 1024;

    /** The largest slab that is zeroed so fast that the engine may wait for it. */
    private static final int QUICK_SLAB_BYTES = 1024 * 1024;

    /** Room for one slab of each shared size, which even the smallest pool needs. */
    private static final long SLACK_BYTES = 2 * 1024 * 1024;

    private final SpinLock lock = new SpinLock();

    /** The head of a list for each power of two. */
    private final @Nullable Chunk[] free = new Chunk[Integer.SIZE];

    private final Function<Chunk.Place, T> factory;
    private final long limitBytes;
    private final Loans loans;
    private final AtomicLong allocatedBytes = new AtomicLong();

    /** The capacities, a bit each, that the grower has been asked for. */
    private final AtomicInteger ordered = new AtomicInteger();

    private volatile boolean exhausted;

    /** Whether the last slab was refused. Then even a small one may take long: the JVM sleeps before it says no. */
    private volatile boolean refusedLately;

    private @Nullable Runnable onExhausted;
    private @Nullable Executor grower;
    private @Nullable Runnable onGrown;

    /**
     * A pool that frees its unused slabs rather than grow past {@code limitBytes}. Slabs that are only partly in use, or
     * that wait for the collector, can take it to half as much again.
     */
    public BufferPool(long limitBytes, Function<Chunk.Place, T> factory) {
        this.limitBytes = limitBytes;
        this.factory = factory;
        loans = new Loans(limitBytes / 2);
    }

    /** The size of the chunk that holds {@code bytes}. */
    public static int capacityFor(int bytes) {
        return BitUtil.findNextPositivePowerOfTwo(Math.max(bytes, MIN_CHUNK_BYTES));
    }

    /**
     * A chunk of at least {@code bytes} with one reference, charged to {@code account} if there is one. It may take a
     * while to allocate, so the caller must hold no lock.
     *
     * @return null if the account or the JVM has no memory to spare
     */
    public @Nullable T acquire(int bytes, Budget.@Nullable Account account) {
        T chunk = tryAcquire(bytes, account);
        return chunk != null ? chunk : takeGrowing(capacityFor(bytes), account);
    }

    /** Like {@link #acquire}, but only from what is free. It never allocates, and is safe under a spin lock. */
    public @Nullable T tryAcquire(int bytes, Budget.@Nullable Account account) {
        int capacity = capacityFor(bytes);
        int list = listOf(capacity);
        lock.lock();
        try {
            Chunk chunk = free[list];
            if (chunk == null || (account != null && !account.tryCharge(capacity))) {
                return null;
            }
            free[list] = chunk.next;
            chunk.next = null;
            chunk.slab().chunksInUse++;
            chunk.lease(account);
            return (T) chunk;
        } finally {
            lock.unlock();
        }
    }

    /** Like {@link #acquire}, for the engine: it leaves a large slab to {@link #growOn}, and returns null meanwhile. */
    public @Nullable T acquireWithoutBlocking(int bytes, Budget.@Nullable Account account) {
        T chunk = tryAcquire(bytes, account);
        int capacity = capacityFor(bytes);
        if (chunk != null || (account != null && !account.fits(capacity))) {
            return chunk;
        }
        if (growsInPlace(capacity)) {
            return takeGrowing(capacity, account);
        }
        return prepare(bytes) ? tryAcquire(bytes, account) : null;
    }

    /**
     * Whether the pool could serve {@link #acquireWithoutBlocking} now. If not, it starts to grow, unless it is
     * {@linkplain #onExhausted exhausted}.
     */
    public boolean prepare(int bytes) {
        int capacity = capacityFor(bytes);
        if (hasFree(capacity)) {
            return true;
        }
        if (exhausted) {
            return false;
        }
        if (growsInPlace(capacity)) {
            return true;
        }
        order(capacity);
        return false;
    }

    /**
     * Has {@code executor} allocate large slabs, and run {@code onGrown} after each attempt. Call it before the pool is
     * used. Without it, every caller allocates for itself.
     */
    public void growOn(Executor executor, Runnable onGrown) {
        this.onGrown = onGrown;
        grower = executor;
    }

    /**
     * A second chunk over the memory of {@code original}, with one reference and fields of its own, charged to nobody.
     * It holds a reference to the original until its own last one is released, on any thread. The caller must hold a
     * reference to the original, as for {@link Chunk#retain}.
     */
    public T share(T original) {
        T share = factory.apply(original.place());
        share.leaseAsShareOf(original);
        return share;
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

    /** Whether a large slab is being allocated. */
    public boolean isGrowing() {
        return ordered.get() != 0;
    }

    public boolean isExhausted() {
        return exhausted;
    }

    /** Whether it is worth asking {@link #acquire} for {@code bytes}. */
    public boolean canSupply(int bytes) {
        return !exhausted || hasFree(capacityFor(bytes));
    }

    /** Frees every slab that has no chunk in use. */
    public void trim() {
        for (int list = 0; list < free.length; list++) {
            for (Chunk first = removeUnusedSlabs(list); first != null; first = first.next) {
                first.slab().free();
                allocatedBytes.addAndGet(-first.slab().bytes().capacity());
            }
        }
    }

    /** Like {@link #trim}, for the engine, which must not wait for the operating system to take memory back. */
    public void trimWithoutBlocking() {
        if (grower == null) {
            trim();
        } else if (allocatedBytes.get() > 0) {
            grower.execute(this::trim);
        }
    }

    /** Direct memory that the pool holds, in use or not. */
    public long allocatedBytes() {
        return allocatedBytes.get();
    }

    void takeBack(Chunk chunk, Budget.@Nullable Account payer) {
        int list = listOf(chunk.capacity());
        lock.lock();
        try {
            if (payer != null) {
                payer.refund(chunk.capacity());
            }
            chunk.slab().chunksInUse--;
            chunk.next = free[list];
            free[list] = chunk;
        } finally {
            lock.unlock();
        }
    }

    private boolean hasFree(int capacity) {
        lock.lock();
        try {
            return free[listOf(capacity)] != null;
        } finally {
            lock.unlock();
        }
    }

    /** Takes their chunks out of a free list, and returns the first chunk of each as a list. */
    private @Nullable Chunk removeUnusedSlabs(int list) {
        Chunk firsts = null;
        lock.lock();
        try {
            Chunk kept = null;
            for (Chunk chunk = free[list], next; chunk != null; chunk = next) {
                next = chunk.next;
                if (chunk.slab().chunksInUse > 0) {
                    kept = chunk;
                    continue;
                }
                if (kept == null) {
                    free[list] = next;
                } else {
                    kept.next = next;
                }
                chunk.next = null; // Or a stray reference to it would keep other slabs from the collector.
                if (chunk.offset() == 0) {
                    chunk.next = firsts;
                    firsts = chunk;
                }
            }
        } finally {
            lock.unlock();
        }
        return firsts;
    }

    /** Charges first, or any number of threads could be allocating against the same room in a budget. */
    private @Nullable T takeGrowing(int capacity, Budget.@Nullable Account account) {
        if (account != null && !tryCharge(account, capacity)) {
            return null;
        }
        T chunk = null;
        try {
            do {
                chunk = tryAcquire(capacity, null);
            } while (chunk == null && !exhausted && grow(capacity));
        } finally {
            if (chunk != null) {
                chunk.lease(account);
            } else if (account != null) {
                refund(account, capacity);
            }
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

    private boolean growsInPlace(int capacity) {
        return grower == null || (capacity <= QUICK_SLAB_BYTES && !refusedLately);
    }

    private void order(int capacity) {
        int before = ordered.get();
        while ((before & capacity) == 0 && !ordered.compareAndSet(before, before | capacity)) {
            before = ordered.get();
        }
        if ((before & capacity) != 0) {
            return;
        }
        try {
            requireNonNull(grower).execute(() -> fillOrder(capacity));
        } catch (OutOfMemoryError | RejectedExecutionException shortage) {
            ordered.addAndGet(-capacity);
            exhaust();
        }
    }

    private void fillOrder(int capacity) {
        try {
            if (!hasFree(capacity)) {
                grow(capacity);
            }
        } finally {
            ordered.addAndGet(-capacity);
        }
        requireNonNull(onGrown).run();
    }

    private boolean grow(int capacity) {
        int slabBytes = capacity >= SHARED_SLAB_BYTES
                ? capacity
                : Math.min(capacity * CHUNKS_PER_SMALL_SLAB, SHARED_SLAB_BYTES);
        if (allocatedBytes.get() + slabBytes > limitBytes) {
            trim();
        }
        boolean added = addSlab(slabBytes, capacity);
        refusedLately = !added;
        if (added) {
            return true;
        }
        trim();
        exhaust();
        return false;
    }

    private void exhaust() {
        exhausted = true;
        if (onExhausted != null) {
            onExhausted.run();
        }
    }

    /** Counts the slab first, so that threads which grow at once cannot pass the bound together. */
    private boolean addSlab(int slabBytes, int capacity) {
        long totalBytes = allocatedBytes.addAndGet(slabBytes);
        Slab slab = null;
        boolean added = false;
        try {
            slab = loans.reclaim(slabBytes);
            if (slab == null && totalBytes + loans.abandonedBytes() <= limitBytes * 3 / 2 + SLACK_BYTES) {
                NativeMemory memory = NativeMemory.allocate(slabBytes);
                slab = new Slab(loans, memory.bytes(), memory);
            }
            if (slab != null) {
                cut(slab, capacity);
                added = true;
            }
            return added;
        } catch (OutOfMemoryError noHeapOrDirectMemory) {
            return false;
        } finally {
            if (!added) {
                allocatedBytes.addAndGet(-slabBytes);
                if (slab != null) {
                    slab.free();
                }
            }
        }
    }

    private void cut(Slab slab, int capacity) {
        Chunk last = factory.apply(new Chunk.Place(this, slab, 0, capacity));
        Chunk head = last;
        for (int offset = capacity; offset < slab.bytes().capacity(); offset += capacity) {
            Chunk chunk = factory.apply(new Chunk.Place(this, slab, offset, capacity));
            chunk.next = head;
            head = chunk;
        }
        int list = listOf(capacity);
        lock.lock();
        try {
            last.next = free[list];
            free[list] = head;
        } finally {
            lock.unlock();
        }
    }

    private static int listOf(int capacity) {
        return Integer.numberOfTrailingZeros(capacity);
    }
}
