package io.rds4j.transport.internal.ring;

import io.rds4j.transport.internal.buffer.Chunk;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The one-sided operations of a {@link QueuePair} that has them, under its rules. Requests are added to a chain, which
 * {@link #post} sends in one call with only the last one signalled. Their chunks stay untouched until it has ended.
 */
public interface Adapter {
    /** Lets peers at part of a direct buffer. A failure here leaves the link as it was. */
    Window expose(ByteBuffer memory, int offset, int length, boolean read, boolean write, boolean atomic)
            throws IOException;

    /** Like {@link #expose}, for a window that later links through the same adapter can use too. */
    Window exposeAcrossLinks(ByteBuffer memory, int offset, int length, boolean read, boolean write) throws IOException;

    /** How many more requests may be added. Frames have room of their own. */
    int room();

    void read(Chunk into, int length, long remoteAddress, int remoteKey) throws IOException;

    void write(Chunk from, int length, long remoteAddress, int remoteKey) throws IOException;

    /** The old value goes to the start of the chunk. */
    void fetchAndAdd(Chunk into, long remoteAddress, int remoteKey, long addend) throws IOException;

    /** The old value goes to the start of the chunk. */
    void compareAndSwap(Chunk into, long remoteAddress, int remoteKey, long expected, long replacement)
            throws IOException;

    /**
     * Posts what was added. Chains succeed in order; one that fails ends the link.
     *
     * @param onSuccess must not call the queue pair
     * @param onDenied runs in the link's close, if it was this chain that the owner's adapter refused
     */
    void post(Runnable onSuccess, Runnable onDenied) throws IOException;

    /** Memory that peers can reach. */
    interface Window {
        /** What their requests call its first byte. */
        long address();

        int key();

        /** Ends all access before it returns. To be called once. */
        void close();
    }
}
