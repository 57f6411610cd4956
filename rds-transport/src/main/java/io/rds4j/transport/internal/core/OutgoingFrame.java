package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.wire.Header;
import org.jspecify.annotations.Nullable;

/** A message or control frame on its way into a link, which reuses this object. */
public final class OutgoingFrame {
    private final Header header = new Header();
    private @Nullable Chunk payload;

    /** Starts one without payload, and returns its cleared header to be filled in. */
    public Header begin() {
        return header.clear();
    }

    /** Starts one with the first {@code length} bytes of {@code chunk}, and keeps a reference until {@link #end}. */
    public Header begin(Chunk chunk, int length) {
        chunk.retain();
        payload = chunk;
        return header.clear().length(length);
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
