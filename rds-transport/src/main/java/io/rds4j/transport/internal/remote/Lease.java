package io.rds4j.transport.internal.remote;

import static java.nio.ByteOrder.BIG_ENDIAN;

import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.wire.Cookie;
import java.util.Set;
import org.agrona.DirectBuffer;

/**
 * The owner's word that its adapter will accept certain requests on this link, until the lease is released. An adapter
 * ends the link for one bad request, so none is posted without it.
 *
 * <pre>
 * 16 address (8) | 24 length (8) | 32 zero (2) | 34 flags (1) | 35 rights (1) | 36 remote key (4)
 * </pre>
 *
 * @param once flag 1: it is for one operation
 * @param bound flag 2: the key is a memory window's, which a send with invalidate ends
 */
record Lease(long address, long length, int remoteKey, Set<Right> rights, boolean once, boolean bound) {
    static final int BYTES = 24;

    /** Each is a registration at the owner. */
    static final int MAX_PER_LINK = 1024;

    private static final int RIGHTS_SHIFT = 32;
    private static final long ONCE = 1L << 40;
    private static final long BOUND = 1L << 41;

    /** What a cookie is taken to allow. It is no promise: only the owner's adapter knows. */
    static Lease assumedFor(Cookie cookie) {
        long address = Integer.toUnsignedLong(cookie.address());
        return new Lease(address, Long.MAX_VALUE, cookie.remoteKey(), Set.of(Right.READ, Right.WRITE), false, false);
    }

    static Lease decode(DirectBuffer payload, int start) {
        long terms = payload.getLong(start + 16, BIG_ENDIAN);
        return new Lease(
                payload.getLong(start, BIG_ENDIAN),
                payload.getLong(start + 8, BIG_ENDIAN),
                (int) terms,
                Right.decode((int) (terms >>> RIGHTS_SHIFT)),
                (terms & ONCE) != 0,
                (terms & BOUND) != 0);
    }

    void encode(Chunk chunk, int position) {
        long terms = (once ? ONCE : 0)
                | (bound ? BOUND : 0)
                | (long) Right.encode(rights) << RIGHTS_SHIFT
                | Integer.toUnsignedLong(remoteKey);
        Frames.putLong(chunk, position, address);
        Frames.putLong(chunk, position + 8, length);
        Frames.putLong(chunk, position + 16, terms);
    }

    boolean covers(Operation operation) {
        return Grant.judge(rights, length, operation.right, operation.offset, operation.length) == Status.DONE;
    }
}
