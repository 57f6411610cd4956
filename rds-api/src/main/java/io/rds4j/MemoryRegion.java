package io.rds4j;

import java.nio.ByteBuffer;

/**
 * Memory that peers can use without this application taking part, from {@link RdsNode#allocateRegion}. Grant a range,
 * and send the key at the end of a datagram:
 *
 * <pre>{@code
 * MemoryKey key = region.grant(0, 4096, Access.READ, Access.WRITE);
 * socket.send(key.encode(), peer);
 * }</pre>
 *
 * <p>The peer opens it with {@link RdsSocket#remoteRegion}. A region lives until it is closed.
 */
public interface MemoryRegion extends AutoCloseable {
    /** What a grant can allow. */
    enum Access {
        /** {@link RemoteRegion#read}. */
        READ,
        /** {@link RemoteRegion#write}. */
        WRITE,
        /** Fetch-and-add and compare-and-swap, which also tell what a word was. Not on {@link Transport#LINUX_RDMA}. */
        ATOMIC
    }

    /**
     * A new view of the whole region, in native byte order like the words of atomics. What a peer wrote is visible once
     * a datagram that it {@linkplain RemoteRegion#sendAfter sent afterwards} has been received, or once its grant has
     * been revoked. The view stays valid after the close.
     */
    ByteBuffer buffer();

    /**
     * Opens a range to whoever has the key, until it is revoked.
     *
     * @param offset a multiple of 8, if atomics are allowed
     * @param access at least one
     * @throws IllegalStateException if the region is closed
     */
    MemoryKey grant(int offset, int length, Access... access);

    /**
     * Like {@link #grant}, for one operation of any length. One that is refused does not count. On {@link
     * Transport#LINUX_RDMA} the grant lasts until a datagram tells of the use, at the latest the one {@linkplain
     * RemoteRegion#sendAfter sent after} the operation. If none is sent, it lasts until it is revoked.
     */
    MemoryKey grantOnce(int offset, int length, Access... access);

    /**
     * Ends all access through a key before it returns, also that of an operation under way. On {@link
     * Transport#RDMA} it waits for the peers that have used the key, for at most the node's silence timeout. A key that
     * has ended already is ignored.
     *
     * @throws IllegalArgumentException if the key is another region's, or has arrived over {@link Transport#LINUX_RDMA}
     */
    void revoke(MemoryKey key);

    /** Revokes every grant. The memory is freed when nothing refers to this region or to a buffer of it. */
    @Override
    void close();
}
