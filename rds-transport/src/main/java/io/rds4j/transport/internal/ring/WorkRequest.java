package io.rds4j.transport.internal.ring;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.buffer.Slab;
import io.rds4j.transport.internal.wire.Header;
import org.jspecify.annotations.Nullable;

/** One slot of the send ring: a frame, gathered from its own header and a slice of a chunk. */
public final class WorkRequest {
    private final Header header = new Header();
    private WorkRequest next = this;
    private long id;
    private @Nullable Chunk payload;
    private int payloadOffset;
    private int payloadLength;

    boolean signalled;
    boolean solicited;
    long postedNanos;

    WorkRequest() {}

    /** The request's position in the ring. It only grows, and may wrap. */
    public long id() {
        return id;
    }

    /** The slot after this one, which follows it in a chain. */
    public WorkRequest next() {
        return next;
    }

    public Header header() {
        return header;
    }

    /** The slab that holds the payload. Only for a request that has some. */
    public Slab slab() {
        return requireNonNull(payload).slab();
    }

    /** Where the payload starts in its {@link #slab}. */
    public int payloadOffset() {
        return payloadOffset;
    }

    public int payloadLength() {
        return payloadLength;
    }

    /** Whether the fabric must report this request's completion. */
    public boolean isSignalled() {
        return signalled;
    }

    /** Whether this frame must wake a sleeping receiver. */
    public boolean isSolicited() {
        return solicited;
    }

    void linkTo(WorkRequest successor) {
        next = successor;
    }

    void claim(long position, long nowNanos) {
        id = position;
        postedNanos = nowNanos;
        signalled = false;
        solicited = false;
        payloadLength = 0;
    }

    /** The request's own reference keeps the chunk from being reused, even if its message is acknowledged first. */
    void attach(Chunk chunk, int position, int length) {
        chunk.retain();
        payload = chunk;
        payloadOffset = chunk.offset() + position;
        payloadLength = length;
    }

    void free() {
        if (payload != null) {
            payload.release();
            payload = null;
        }
    }
}
