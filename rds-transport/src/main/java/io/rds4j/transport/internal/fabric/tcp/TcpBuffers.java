package io.rds4j.transport.internal.fabric.tcp;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.wire.Header;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.agrona.BufferUtil;
import org.jspecify.annotations.Nullable;

/**
 * The working memory that all of a node's TCP links share, so that an idle link has none of its own. For whoever runs
 * the engine.
 */
public final class TcpBuffers {
    static final int READ_BYTES = 320 * 1024;
    static final int MAX_FRAMES_PER_WRITE = 64;

    /** A payload up to this size is copied behind its header, which is cheaper than another entry to gather. */
    static final int INLINE_BYTES = 512;

    final ByteBuffer readBytes = ByteBuffer.allocateDirect(READ_BYTES);
    final SafeBuffer readBuffer = new SafeBuffer(readBytes);

    /** The link whose partial frame, if any, is at the start of the read buffer. */
    @Nullable
    FrameReader reader;

    private final ByteBuffer stagingBytes =
            ByteBuffer.allocateDirect(MAX_FRAMES_PER_WRITE * (TcpQueuePair.PREFIX_BYTES + Header.BYTES + INLINE_BYTES));
    final SafeBuffer staging = new SafeBuffer(stagingBytes);
    final ByteBuffer[] stagingViews = new ByteBuffer[MAX_FRAMES_PER_WRITE];
    final ByteBuffer[] gather = new ByteBuffer[2 * MAX_FRAMES_PER_WRITE];

    public TcpBuffers() {
        Arrays.setAll(stagingViews, i -> stagingBytes.duplicate());
    }

    /** Frees the memory. Every link must be closed. */
    public void free() {
        BufferUtil.free(readBytes);
        BufferUtil.free(stagingBytes);
    }
}
