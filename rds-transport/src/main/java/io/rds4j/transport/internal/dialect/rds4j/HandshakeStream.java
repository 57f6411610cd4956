package io.rds4j.transport.internal.dialect.rds4j;

import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.wire.HandshakeCodec;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Carries handshake messages over a stream. It never reads past one, since frames may follow. */
final class HandshakeStream {
    private final Stream stream;
    private final ArrayDeque<ByteBuffer> unwritten = new ArrayDeque<>(2);
    private ByteBuffer in = ByteBuffer.allocate(HandshakeCodec.PREFIX_BYTES);

    HandshakeStream(Stream stream) {
        this.stream = stream;
    }

    /** Writes a message just before the stream is closed, if the peer is still there for it. */
    static void sendLast(Stream stream, HandshakeMessage greeting) {
        try {
            stream.write(new ByteBuffer[] {HandshakeCodec.encode(greeting)}, 1);
        } catch (IOException peerHasLeft) {
            // It would only have been told why we are leaving.
        }
    }

    void add(HandshakeMessage greeting) {
        unwritten.add(HandshakeCodec.encode(greeting));
    }

    /** Writes what was added, and tells whether all of it is out. */
    boolean flush() throws IOException {
        if (!unwritten.isEmpty()) {
            stream.write(unwritten.toArray(new ByteBuffer[0]), unwritten.size());
            while (!unwritten.isEmpty() && !unwritten.element().hasRemaining()) {
                unwritten.remove();
            }
        }
        return unwritten.isEmpty();
    }

    /** The next message, if all of it has arrived. */
    @Nullable
    HandshakeMessage read() throws IOException {
        if (!fill()) {
            return null;
        }
        int messageBytes = HandshakeCodec.messageBytes(in);
        if (in.capacity() < messageBytes) {
            in = ByteBuffer.allocate(messageBytes).put(in.flip());
            if (!fill()) {
                return null;
            }
        }
        ByteBuffer whole = in;
        in = ByteBuffer.allocate(HandshakeCodec.PREFIX_BYTES);
        return HandshakeCodec.decode(whole);
    }

    /** What has come of a message that could not be read. */
    ByteBuffer received() {
        return in.duplicate().flip();
    }

    private boolean fill() throws IOException {
        stream.read(in);
        return !in.hasRemaining();
    }
}
