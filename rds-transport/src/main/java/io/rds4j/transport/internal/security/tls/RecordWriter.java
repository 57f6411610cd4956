package io.rds4j.transport.internal.security.tls;

import io.rds4j.transport.internal.fabric.Stream;
import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Seals plain text into full records, and writes many of them at a time. */
final class RecordWriter {
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private final Stream socket;
    private final SSLEngine engine;
    private final TlsBuffers shared;
    private final int maxRecordBytes;

    /** Sealed, and so beyond recall, but the socket had no room. Nothing more is taken until this is out. */
    private ByteBuffer unwritten = NOTHING;

    private @Nullable IOException failure;

    RecordWriter(Stream socket, SSLEngine engine, TlsBuffers shared) {
        this.socket = socket;
        this.engine = engine;
        this.shared = shared;
        maxRecordBytes = engine.getSession().getPacketBufferSize();
    }

    long write(ByteBuffer[] from, int count) throws IOException {
        flush();
        long takenBytes = 0;
        int first = skipEmpty(from, 0, count);
        while (first < count && failure == null && !unwritten.hasRemaining()) {
            ByteBuffer sealed = shared.outbound.clear();
            while (first < count && sealed.remaining() >= 2 * maxRecordBytes) { // One spare, for sendOwnRecord.
                SSLEngineResult result = engine.wrap(from, first, count - first, sealed);
                if (result.getStatus() != SSLEngineResult.Status.OK || result.bytesProduced() == 0) {
                    throw new SSLException("the TLS session takes no more data: " + result.getStatus());
                }
                takenBytes += result.bytesConsumed();
                first = skipEmpty(from, first, count);
            }
            send(sealed.flip());
        }
        if (failure != null) {
            throw failure;
        }
        return takenBytes;
    }

    boolean canFlush() {
        return unwritten.hasRemaining() && !socket.isWriteBlocked();
    }

    void flush() {
        if (canFlush()) {
            send(unwritten);
        }
    }

    /** Sends what TLS has to say for itself, such as its answer to a key update. */
    void sendOwnRecord() throws SSLException {
        ByteBuffer sealed = shared.outbound.clear().put(unwritten);
        if (engine.wrap(NOTHING, sealed).bytesProduced() == 0) {
            throw new SSLException("the peer asks for TLS messages faster than it reads them");
        }
        send(sealed.flip());
    }

    /** Sends the closing alert, if there is room. */
    void sayGoodbye() {
        if (failure == null && !unwritten.hasRemaining()) {
            engine.closeOutbound();
            try {
                sendOwnRecord();
            } catch (SSLException sessionHasEnded) {
                // Then there is nothing left to say.
            }
        }
    }

    /** A failure waits for the next write, since a read must still get what the peer sent before it left. */
    private void send(ByteBuffer sealed) {
        ByteBuffer wire = shared.wire.clear().put(sealed).flip();
        unwritten = NOTHING;
        if (failure != null) {
            return;
        }
        try {
            socket.write(shared.wireAlone, 1);
        } catch (IOException e) {
            failure = e;
            return;
        }
        if (wire.hasRemaining()) {
            unwritten = ByteBuffer.allocate(wire.remaining()).put(wire).flip();
        }
    }

    private static int skipEmpty(ByteBuffer[] buffers, int start, int count) {
        int index = start;
        while (index < count && !buffers[index].hasRemaining()) {
            index++;
        }
        return index;
    }
}
