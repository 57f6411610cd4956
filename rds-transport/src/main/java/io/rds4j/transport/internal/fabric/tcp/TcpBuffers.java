package io.rds4j.transport.internal.fabric.tcp;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.buffer.NativeMemory;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The working memory that all of a node's TCP links share, so that an idle link has none of its own. For whoever runs
 * the engine.
 */
public final class TcpBuffers {
    static final int READ_BYTES = 320 * 1024;

    private final NativeMemory readMemory = NativeMemory.allocate(READ_BYTES);
    final ByteBuffer readBytes = readMemory.bytes();
    final SafeBuffer readBuffer = new SafeBuffer(readBytes);
    final GatheringWrite gather = new GatheringWrite(FrameWriter.LEAD_BYTES);

    /** The link whose partial frame, if any, is at the start of the read buffer. */
    @Nullable
    FrameReader reader;

    /** Frees the memory. Every link must be closed. */
    public void free() {
        readMemory.free();
        gather.free();
    }
}
