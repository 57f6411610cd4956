package io.rds4j.transport.internal.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.buffer.Chunk;
import java.net.ProtocolException;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class RequestTest {
    /** An empty piece is never the last, so it would leave a grant for one use open for the next atomic. */
    @Test
    void anAtomicMustCoverItsWholeWord() throws ProtocolException {
        Chunk chunk = new BufferPool<>(1 << 20, Chunk::new).acquire(256, null);
        Request whole = add(Long.BYTES);
        whole.encode(chunk);
        assertThat(decode(chunk, whole)).isEqualTo(whole);

        Request empty = add(0);
        empty.encode(chunk);
        assertThatThrownBy(() -> decode(chunk, empty)).isInstanceOf(ProtocolException.class);
    }

    private static Request add(int pieceBytes) {
        return new Request(1, Right.ATOMIC, new UUID(2, 3), 0, Long.BYTES, 0, pieceBytes, new Atomic.Add(1, 0), false);
    }

    private static Request decode(Chunk chunk, Request request) throws ProtocolException {
        return Request.decode(Frames.ADD, chunk.buffer(), chunk.offset(), request.encodedBytes(), 1024);
    }
}
