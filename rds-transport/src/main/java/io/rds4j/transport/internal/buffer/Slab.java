package io.rds4j.transport.internal.buffer;

import io.rds4j.stats.internal.SafeBuffer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One direct allocation, cut into chunks of one size. It is the unit that an adapter registers. */
public final class Slab {
    private final Loans loans;
    private final @Nullable NativeMemory memory;
    private final ByteBuffer bytes;
    private final ByteBuffer readOnly;
    private final SafeBuffer buffer;
    private final List<ByteBuffer> views = new ArrayList<>();
    private final List<Runnable> beforeFree = new ArrayList<>();
    private int viewsInUse;

    /** Set once application code has seen the memory. */
    volatile Loans.@Nullable Loan loan;

    /** Guarded by the pool's lock. */
    int chunksInUse;

    /** {@code memory} is what frees {@code bytes}, and is null if they have been lent before. */
    Slab(Loans loans, ByteBuffer bytes, @Nullable NativeMemory memory) {
        this.loans = loans;
        this.memory = memory;
        this.bytes = bytes;
        readOnly = bytes.asReadOnlyBuffer();
        buffer = new SafeBuffer(bytes);
    }

    /** The whole slab. */
    public SafeBuffer buffer() {
        return buffer;
    }

    /** The whole slab, for absolute access only: every chunk shares this object. */
    public ByteBuffer bytes() {
        return bytes;
    }

    /**
     * Read-only bytes for application code, which might keep them longer than it should. They are a view, or a copy on
     * the heap while too much of the pool is {@linkplain Loans lent} already.
     */
    @PerDatagram
    public ByteBuffer lend(int offset, int length) {
        ByteBuffer source = readOnly;
        int start = offset;
        if (loan == null && !loans.tryLend(this)) {
            source = ByteBuffer.allocate(length).put(0, bytes, offset, length).asReadOnlyBuffer();
            start = 0;
        }
        return source.slice(start, length); // In one place, or the compiler could not keep the view off the heap.
    }

    /** A view for a channel write, recycled by {@link #returnViews}. For whoever runs the engine. */
    public ByteBuffer borrowView(int offset, int length) {
        if (viewsInUse == views.size()) {
            views.add(bytes.duplicate());
        }
        return views.get(viewsInUse++).limit(offset + length).position(offset);
    }

    /** Takes back every view from {@link #borrowView}. */
    public void returnViews() {
        viewsInUse = 0;
    }

    /** Runs {@code action} just before the memory is freed, on any thread: the moment to deregister it. */
    public synchronized void beforeFree(Runnable action) {
        beforeFree.add(action);
    }

    synchronized void free() {
        for (int i = 0; i < beforeFree.size(); i++) { // An iterator would need heap.
            beforeFree.get(i).run();
        }
        Loans.Loan lent = loan;
        if (lent != null) {
            loans.abandon(lent);
        } else if (memory != null) {
            memory.free();
        }
    }
}
