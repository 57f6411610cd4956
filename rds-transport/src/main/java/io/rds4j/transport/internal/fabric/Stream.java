package io.rds4j.transport.internal.fabric;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A link's TCP connection, plain or under TLS. No call blocks, and one thread at a time makes them. */
public interface Stream {
    /** Reads what has arrived, and returns the count. The end of the stream is an {@link EOFException}. */
    int read(ByteBuffer into) throws IOException;

    /**
     * Writes as much of the first {@code count} buffers as fits, and returns the bytes taken. If that is not all, the
     * stream's owner is woken when there is room again.
     */
    long write(ByteBuffer[] from, int count) throws IOException;

    /** Whether the stream is known to be readable, which costs no system call. False once a read has drained it. */
    boolean isReadable();

    /** Whether a short write is still waiting for room, which costs no system call. */
    boolean isWriteBlocked();

    void close();
}
