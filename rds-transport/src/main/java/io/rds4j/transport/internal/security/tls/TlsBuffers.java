package io.rds4j.transport.internal.security.tls;

import io.rds4j.transport.internal.buffer.NativeMemory;
import java.nio.ByteBuffer;

/**
 * The working memory that all of a node's TLS links share, so that an idle link has none of its own. Nothing stays in
 * it between two calls of a stream. For whoever runs the engine.
 *
 * <p>Records are sealed and opened on the heap, because the JDK's ciphers are fast on arrays only. They pass through
 * one direct buffer, or the JDK would keep such a buffer for every thread that has taken a turn.
 */
public final class TlsBuffers {
    /** Small enough that the plain text of a full read fits the TCP queue pair's buffer, beside a partial frame. */
    static final int BYTES = 192 * 1024;

    final ByteBuffer inbound = ByteBuffer.allocate(BYTES);
    final ByteBuffer outbound = ByteBuffer.allocate(BYTES);
    private final NativeMemory memory = NativeMemory.allocate(BYTES);
    final ByteBuffer wire = memory.bytes();
    final ByteBuffer[] wireAlone = {wire};

    /** Frees the memory. Every link must be closed. */
    public void free() {
        memory.free();
    }
}
