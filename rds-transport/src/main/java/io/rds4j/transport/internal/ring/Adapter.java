package io.rds4j.transport.internal.ring;

import io.rds4j.transport.internal.buffer.Chunk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The one-sided operations of a {@link QueuePair} that has them, under its rules. Requests are added to a chain, of
 * which only the last is signalled. Their memory stays untouched until the chain has ended. A write that has succeeded
 * is in place, and a frame never overtakes one.
 */
public interface Adapter {
    boolean hasAtomics();

    /** Lets peers at part of a direct buffer. A large window takes a while to open. */
    Window expose(ByteBuffer memory, int offset, int length, Access access);

    /** Like {@link #expose}, for reads and writes, which later links through this adapter can make too. */
    Window exposeAcrossLinks(ByteBuffer memory, int offset, int length, boolean read, boolean write) throws IOException;

    /** A window on all of a direct buffer that no peer can use, for the {@linkplain Piece pieces} of our requests. */
    Window pin(ByteBuffer memory);

    /** How many more requests may be added. Frames have room of their own. */
    int room();

    /** How many pieces a read, or else a write, may have. */
    int maxPieces(boolean read);

    void read(Chunk into, int length, long remoteAddress, int remoteKey) throws IOException;

    void write(Chunk from, int length, long remoteAddress, int remoteKey) throws IOException;

    /** Adds a read into the pieces, or else a write from them. */
    void transfer(boolean read, List<Piece> pieces, long remoteAddress, int remoteKey);

    /** The old value goes to the start of the chunk. */
    void fetchAndAdd(Chunk into, long remoteAddress, int remoteKey, long addend) throws IOException;

    /** The old value goes to the start of the chunk. */
    void compareAndSwap(Chunk into, long remoteAddress, int remoteKey, long expected, long replacement)
            throws IOException;

    /**
     * Ends the chain. It leaves when the link next transmits, in one post with the frames. Chains succeed in order; one
     * that fails ends the link.
     *
     * @param onSuccess must not call the queue pair
     * @param onDenied runs in the link's close, if it was this chain that the owner's adapter refused
     */
    void post(Runnable onSuccess, Runnable onDenied);

    /** Has the next frame wait for the reads before it. */
    void fenceNextFrame();

    /** Has a frame end the peer's {@linkplain Window#bind bound} window, if this adapter can. One key to a frame. */
    void invalidateWithNextFrame(int remoteKey);

    /** What peers may do through a window, and whether only once. */
    record Access(boolean read, boolean write, boolean atomic, boolean once) {}

    /** Some bytes, at least one, of an open window from {@link #pin}. */
    record Piece(Window window, int offset, int length) {}

    /** Memory that the adapter can reach. */
    interface Window {
        boolean isOpening();

        /** Why it could not be opened, if it could not. The link is then as it was, and it must still be closed. */
        @Nullable
        String failure();

        /** Runs {@code action}, on any thread, when it is no longer opening. */
        void whenOpened(Runnable action);

        /** What requests call its first byte, once it is open. */
        long address();

        int key();

        /**
         * Comes just before the one frame that tells the peer of the window. Returns true if the window is for one use
         * and is now bound to this link, so that the peer's adapter can end it.
         */
        default boolean bind() {
            return false;
        }

        /** Begins to end all access, which for a large window takes a while. To be called once. */
        void close();

        boolean isClosed();

        /** Blocks until it is closed, which needs nothing of the engine. For any thread but the engine's. */
        void awaitClosed();
    }
}
