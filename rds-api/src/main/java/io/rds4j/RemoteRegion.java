package io.rds4j;

import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/**
 * The range of a peer's memory that one key opens, from {@link RdsSocket#remoteRegion}. It holds nothing, so it needs
 * no closing. Offsets count from the start of the range.
 *
 * <p>No method waits. Each future succeeds, or fails with a {@link RemoteMemoryException}. The operations of one socket
 * on one owner take effect in the order in which they were started, and none is ever carried out twice. Ordinary
 * datagrams do not wait for them: to order one after an operation, use {@link #sendAfter}.
 *
 * <p>An operation has its buffers until its future completes. Their positions move only if it succeeds. Cancelling the
 * future, or timing it out, frees the buffers at once, but what was under way may still take effect.
 *
 * <p>Atomics act on 64-bit words at multiples of 8, and yield the word as it was before. They are atomic with each
 * other. They are atomic with the owner's own threads too, unless the owner's transport is {@link Transport#RDMA}: then
 * its adapter carries them out, and they are atomic only with others through that adapter. {@link
 * Transport#LINUX_RDMA} denies them.
 */
public interface RemoteRegion {
    /** Fills what remains of each buffer in turn, with the bytes from {@code offset} on. */
    CompletableFuture<Void> read(long offset, ByteBuffer... into);

    /** Stores what remains of each buffer in turn, from {@code offset} on. On success the bytes are in place. */
    CompletableFuture<Void> write(long offset, ByteBuffer... from);

    /** Adds to a word. */
    default CompletableFuture<Long> fetchAndAdd(long offset, long addend) {
        return fetchAndAdd(offset, addend, 0);
    }

    /** Adds to several fields of a word at once. {@code boundaries} has each field's top bit, which carries nothing. */
    CompletableFuture<Long> fetchAndAdd(long offset, long addend, long boundaries);

    /** Replaces a word if it is as expected. */
    default CompletableFuture<Long> compareAndSwap(long offset, long expected, long replacement) {
        return compareAndSwap(offset, expected, -1, replacement, -1);
    }

    /** Replaces the bits in {@code swapMask}, if those in {@code compareMask} are as expected. */
    CompletableFuture<Long> compareAndSwap(
            long offset, long expected, long compareMask, long replacement, long swapMask);

    /**
     * Sends a datagram that reaches the owner only once an operation has taken effect, so it neither overtakes a write nor arrives while
     * a read is under way. Datagrams given to one {@code RemoteRegion} keep their order. On {@link
     * Transport#LINUX_RDMA} the datagram also tells the owner that the key has been used, which ends a grant for one use.
     *
     * <p>On an RDMA adapter a short datagram leaves with the operation, if that is given as its own future. So fill the
     * buffer first.
     *
     * @return completes when the operation has succeeded and the socket has accepted the datagram, which then has a fate
     *     like any other. If the operation fails, this fails for the same reason, and the datagram does not arrive, unless
     *     an adapter had carried out the whole operation after all
     */
    CompletableFuture<Void> sendAfter(CompletionStage<?> operation, ByteBuffer datagram);
}
