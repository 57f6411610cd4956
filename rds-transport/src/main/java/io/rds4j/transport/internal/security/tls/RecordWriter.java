package io.rds4j.transport.internal.security.tls;

import io.rds4j.transport.internal.fabric.Stream;
import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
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
        boolean engineHasMore = false;
        int first = skipEmpty(from, 0, count);
        while (first < count && failure == null && !unwritten.hasRemaining()) {
            ByteBuffer sealed = shared.outbound.clear();
            while (first < count && sealed.remaining() >= 2 * maxRecordBytes) { // One spare, for sendOwnRecord.
                SSLEngineResult result = engine.wrap(from, first, count - first, sealed);
                if (result.getHandshakeStatus() == HandshakeStatus.NEED_TASK) {
                    TlsHandshake.runTasks(engine);
                } else if (result.getStatus() != SSLEngineResult.Status.OK
                        || result.bytesProduced() + result.bytesConsumed() == 0) {
                    throw new SSLException("the TLS session takes no more data: " + result.getStatus());
                }
                engineHasMore = result.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING;
                takenBytes += result.bytesConsumed();
                first = skipEmpty(from, first, count);
            }
            send(sealed.flip());
        }
        if (engineHasMore) {
            serveEngine();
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

    /** Does what TLS asks for itself, such as answering a key update, and tells whether there was anything. */
    boolean serveEngine() throws SSLException {
        for (boolean served = false; ; served = true) {
            HandshakeStatus status = engine.getHandshakeStatus();
            if (status == HandshakeStatus.NEED_TASK) {
                TlsHandshake.runTasks(engine);
            } else if (status != HandshakeStatus.NEED_WRAP) {
                return served;
            } else if (!sendOwnRecord()) {
                throw new SSLException("the peer asks for TLS messages faster than it reads them");
            }
        }
    }

    /** Sends the alert of an engine that has failed or closed, and tells whether it had one. */
    boolean sendAlert() {
        try {
            return sendOwnRecord();
        } catch (SSLException sessionHasEnded) {
            return false;
        }
    }

    /** Sends the closing alert, if there is room. */
    void sayGoodbye() {
        if (failure == null && !unwritten.hasRemaining()) {
            engine.closeOutbound();
            sendAlert();
        }
    }

    private boolean sendOwnRecord() throws SSLException {
        ByteBuffer sealed = shared.outbound.clear().put(unwritten.duplicate());
        boolean produced = engine.wrap(NOTHING, sealed).bytesProduced() > 0;
        if (produced) {
            send(sealed.flip());
        }
        return produced;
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
