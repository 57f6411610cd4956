package io.rds4j.transport.internal.fabric.tcp;

import static java.util.Objects.requireNonNull;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.buffer.NativeMemory;
import io.rds4j.transport.internal.buffer.Slab;
import io.rds4j.transport.internal.fabric.Stream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Puts frames together for one write to a stream. It knows nothing of their format, and keeps nothing between writes, so
 * a node's links share one: after a short write, a link adds its frames again and says how much to skip.
 */
public final class GatheringWrite {
    public static final int MAX_FRAMES = 64;

    /** A payload up to this size is copied behind its lead, which is cheaper than another piece to gather. */
    static final int INLINE_BYTES = 512;

    private final int leadBytes;
    private final NativeMemory memory;
    private final SafeBuffer staging;
    private final ByteBuffer[] stagingViews = new ByteBuffer[MAX_FRAMES];
    private final ByteBuffer[] pieces = new ByteBuffer[2 * MAX_FRAMES];

    /** Of the payloads that were not copied. Each takes two pieces: what was staged before it, and itself. */
    private final @Nullable Slab[] slabs = new Slab[MAX_FRAMES];

    private int borrowed;
    private int runStart;
    private int position;

    /** For frames that have {@code leadBytes} before their payload. */
    public GatheringWrite(int leadBytes) {
        this.leadBytes = leadBytes;
        memory = NativeMemory.allocate(MAX_FRAMES * (leadBytes + INLINE_BYTES));
        staging = new SafeBuffer(memory.bytes());
        for (int i = 0; i < MAX_FRAMES; i++) {
            stagingViews[i] = memory.bytes().duplicate();
        }
    }

    /** Starts a write, and returns the buffer into which the caller puts each frame's lead. */
    public SafeBuffer begin() {
        clear(); // The last one may have ended in a throw.
        return staging;
    }

    /** Starts a frame, and returns the offset for its lead. */
    public int addLead() {
        position += leadBytes;
        return position - leadBytes;
    }

    /** Gives the latest frame a payload, which is not empty. */
    public void addPayload(Slab slab, int offset, int length) {
        if (length <= INLINE_BYTES) {
            staging.putBytes(position, slab.buffer(), offset, length);
            position += length;
        } else {
            endRun();
            pieces[2 * borrowed + 1] = slab.borrowView(offset, length);
            slabs[borrowed++] = slab;
        }
    }

    /** Writes what fits of all but the first {@code skipBytes}, and returns the count. */
    public long writeTo(Stream stream, long skipBytes) throws IOException {
        int count = 2 * borrowed;
        if (position > runStart) {
            endRun();
            count++;
        }
        long left = skipBytes;
        for (int i = 0; left > 0; i++) {
            int skipped = (int) Math.min(left, pieces[i].remaining());
            pieces[i].position(pieces[i].position() + skipped);
            left -= skipped;
        }
        try {
            return stream.write(pieces, count);
        } finally {
            clear();
        }
    }

    /** Frees the memory. Every link must be closed. */
    public void free() {
        memory.free();
    }

    private void endRun() {
        pieces[2 * borrowed] = stagingViews[borrowed].limit(position).position(runStart);
        runStart = position;
    }

    private void clear() {
        for (int i = 0; i < borrowed; i++) {
            requireNonNull(slabs[i]).returnViews();
            slabs[i] = null;
            pieces[2 * i + 1] = stagingViews[0]; // Or the array would keep an abandoned slab from the collector.
        }
        borrowed = 0;
        runStart = 0;
        position = 0;
    }
}
