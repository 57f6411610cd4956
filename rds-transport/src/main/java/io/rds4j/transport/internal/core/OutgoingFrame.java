package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.wire.Header;
import org.jspecify.annotations.Nullable;

/** A message or control frame on its way into a link, which reuses this object. */
public final class OutgoingFrame {
    private final Header header = new Header();
    private @Nullable Chunk payload;
    private int payloadOffset;

    /** Starts one without payload, and returns its cleared header to be filled in. */
    public Header begin() {
        return header.clear();
    }

    /** Starts one with the first {@code length} bytes of {@code chunk}. */
    public Header begin(Chunk chunk, int length) {
        return begin(chunk, 0, length);
    }

    /** Starts one with a part of {@code chunk}, and keeps a reference until {@link #end}. */
    public Header begin(Chunk chunk, int offset, int length) {
        chunk.retain();
        payload = chunk;
        payloadOffset = offset;
        return header.clear().length(length);
    }

    /** Where the payload starts in its chunk. */
    public int payloadOffset() {
        return payloadOffset;
    }

    public Header header() {
        return header;
    }

    public @Nullable Chunk payload() {
        return payload;
    }

    /** Lets go of the payload. */
    public void end() {
        if (payload != null) {
            payload.release();
            payload = null;
        }
    }
}
