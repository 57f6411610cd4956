package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.fabric.Stream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** A stream that brings the bytes that a test gives it, and swallows what is written. */
public class ScriptedStream implements Stream {
    private final ArrayDeque<ByteBuffer> incoming = new ArrayDeque<>();
    private boolean full;
    private boolean closed;

    /** Each piece takes a read of its own. */
    public void add(ByteBuffer piece) {
        incoming.add(piece);
    }

    /** A full stream takes no bytes, as when the peer does not read. */
    public void setFull(boolean nowFull) {
        full = nowFull;
    }

    public boolean isClosed() {
        return closed;
    }

    @Override
    public int read(ByteBuffer into) {
        int start = into.position();
        if (!incoming.isEmpty()) {
            into.put(incoming.remove());
        }
        return into.position() - start;
    }

    @Override
    public long write(ByteBuffer[] from, int count) {
        long bytes = 0;
        for (int i = 0; i < count; i++) {
            bytes += from[i].remaining();
            from[i].position(from[i].limit());
        }
        return bytes;
    }

    @Override
    public boolean isReadable() {
        return !incoming.isEmpty();
    }

    @Override
    public boolean isWriteBlocked() {
        return full;
    }

    @Override
    public void close() {
        closed = true;
    }
}
