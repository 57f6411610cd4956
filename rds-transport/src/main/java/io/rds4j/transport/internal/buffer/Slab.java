package io.rds4j.transport.internal.buffer;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.agrona.BufferUtil;
import org.agrona.concurrent.UnsafeBuffer;

/** One direct allocation, cut into chunks of one size. It is the unit that an adapter registers. */
public final class Slab {
    private final ByteBuffer bytes;
    private final ByteBuffer readOnly;
    private final UnsafeBuffer buffer;
    private final List<ByteBuffer> views = new ArrayList<>();
    private final List<Runnable> beforeFree = new ArrayList<>();
    private int viewsInUse;
    private boolean lentToApplication;

    /** Guarded by the pool's lock. */
    int chunksInUse;

    Slab(int capacityBytes) {
        bytes = ByteBuffer.allocateDirect(capacityBytes);
        readOnly = bytes.asReadOnlyBuffer();
        buffer = new UnsafeBuffer(bytes);
    }

    /** The whole slab. */
    public UnsafeBuffer buffer() {
        return buffer;
    }

    /** The whole slab, for absolute access only: every chunk shares this object. */
    public ByteBuffer bytes() {
        return bytes;
    }

    /** A view for application code, which might keep it longer than it should. */
    public ByteBuffer lend(int offset, int length) {
        lentToApplication = true;
        return readOnly.slice(offset, length);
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
        beforeFree.forEach(Runnable::run);
        // A view that the application kept must not crash the JVM, so the collector frees those slabs.
        if (!lentToApplication) {
            BufferUtil.free(bytes);
        }
    }
}
