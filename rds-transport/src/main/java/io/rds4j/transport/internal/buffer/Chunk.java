package io.rds4j.transport.internal.buffer;

import io.rds4j.cong.internal.Budget;
import io.rds4j.stats.internal.SafeBuffer;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/** A piece of a slab, which returns to its pool when the last reference is released. */
public class Chunk {
    private static final AtomicIntegerFieldUpdater<Chunk> REFERENCES =
            AtomicIntegerFieldUpdater.newUpdater(Chunk.class, "references");

    private static final int PREFETCH_BYTES = 1024;

    private final Place place;
    private final SafeBuffer buffer;
    private final int offset;
    private final int capacity;

    private volatile int references;

    private Budget.@Nullable Account account;

    /** If this is a share: the chunk whose memory it shows. */
    private @Nullable Chunk original;

    /** While free: the next chunk in the pool's list. */
    @Nullable
    Chunk next;

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from dropping the loads.
    private int prefetched;

    /** Where a chunk lives. Only a pool makes these. */
    public record Place(BufferPool<?> pool, Slab slab, int offset, int capacity) {}

    public Chunk(Place place) {
        this.place = place;
        this.buffer = place.slab().buffer();
        this.offset = place.offset();
        this.capacity = place.capacity();
    }

    public final Slab slab() {
        return place.slab();
    }

    /** The slab's memory, of which this chunk owns {@link #capacity} bytes from {@link #offset}. */
    public final SafeBuffer buffer() {
        return buffer;
    }

    public final int offset() {
        return offset;
    }

    public final int capacity() {
        return capacity;
    }

    /** Copies in from a {@code byte[]} or a {@link ByteBuffer}, whose position stays as it is. */
    @PerDatagram
    public final void write(int position, Object source, int sourceOffset, int length) {
        if (source instanceof byte[] array) {
            buffer.putBytes(offset + position, array, sourceOffset, length);
        } else {
            buffer.putBytes(offset + position, (ByteBuffer) source, sourceOffset, length);
        }
    }

    /** Copies out, from an offset in the slab. */
    public final void read(int slabOffset, byte[] target, int targetOffset, int length) {
        buffer.getBytes(slabOffset, target, targetOffset, length);
    }

    /**
     * Brings what lies ahead into the cache, for a cursor that has made a small step. With many chunks in use at once the
     * processor does not foresee it, and the lock around each step would make the misses queue instead of overlap.
     */
    @PerDatagram
    public final void prefetch(int previousPosition, int position) {
        if ((previousPosition ^ position) >= PREFETCH_BYTES && position - previousPosition <= PREFETCH_BYTES / 4) {
            int start = (position & -PREFETCH_BYTES) + BitUtil.CACHE_LINE_LENGTH;
            int end = Math.min(capacity(), start + PREFETCH_BYTES + BitUtil.CACHE_LINE_LENGTH);
            int sum = 0;
            for (int i = start; i < end; i += BitUtil.CACHE_LINE_LENGTH) {
                sum += buffer.getByte(offset + i);
            }
            prefetched = sum;
        }
    }

    /** Adds a reference. The caller must hold one already, which no other thread is using. */
    public final void retain() {
        if (references == 1) {
            REFERENCES.lazySet(this, 2); // Nobody could race with the only holder.
        } else {
            REFERENCES.getAndIncrement(this);
        }
    }

    /** Drops a reference, from any thread. */
    public final void release() {
        int left = references == 1 ? 0 : REFERENCES.decrementAndGet(this);
        if (left < 0) {
            throw new IllegalStateException("a chunk was released twice");
        }
        if (left == 0) {
            REFERENCES.lazySet(this, 0);
            Budget.Account payer = account;
            account = null;
            reset();
            if (original == null) {
                place.pool().takeBack(this, payer);
            } else {
                original.release();
            }
        }
    }

    /** Forgets the last use, before the chunk returns to the pool. */
    protected void reset() {}

    final Place place() {
        return place;
    }

    final void leaseAsShareOf(Chunk chunk) {
        original = chunk;
        lease(null);
        chunk.retain();
    }

    final void lease(Budget.@Nullable Account payer) {
        account = payer;
        REFERENCES.lazySet(this, 1);
    }
}
