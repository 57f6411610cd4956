package io.rds4j.transport.internal.security.tls;

import io.rds4j.transport.internal.fabric.Stream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Reads once, and opens every record that is then whole: straight into the caller's buffer, if that is large. */
final class RecordReader {
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    /** Session tickets and key updates in a row. An honest peer sends a few, and data in between. */
    private static final int MAX_BYTES_WITHOUT_DATA = 128 * 1024;

    private final Stream socket;
    private final SSLEngine engine;
    private final TlsBuffers shared;
    private final RecordWriter writer;
    private final int maxPlainBytes;

    /** Ciphertext: the start of a record, or at first whatever came behind the handshake. */
    private ByteBuffer unopened;

    private boolean mayHoldWholeRecords;

    private int bytesWithoutData;

    /** Plain text that the caller had no room for. */
    private ByteBuffer unread = NOTHING;

    /** Thrown once the plain text before it has been read. */
    private @Nullable IOException failure;

    RecordReader(Stream socket, SSLEngine engine, TlsBuffers shared, RecordWriter writer, ByteBuffer early) {
        this.socket = socket;
        this.engine = engine;
        this.shared = shared;
        this.writer = writer;
        maxPlainBytes = engine.getSession().getApplicationBufferSize();
        unopened = copyOf(early);
        mayHoldWholeRecords = unopened.hasRemaining();
    }

    /** Whether a read has something to report that the socket knows nothing of. */
    boolean hasBuffered() {
        return unread.hasRemaining() || mayHoldWholeRecords || failure != null;
    }

    int read(ByteBuffer into) throws IOException {
        int start = into.position();
        takeUnread(into);
        if (into.hasRemaining() && failure == null) {
            ByteBuffer records = receive();
            if (records.hasRemaining()) {
                // Plain text is shorter than its records, but an engine may insist on room for the largest.
                int roomBytes = records.remaining() + maxPlainBytes;
                if (into.remaining() >= roomBytes) {
                    open(records, into);
                } else {
                    unread = ByteBuffer.allocate(roomBytes);
                    open(records, unread);
                    unread.flip();
                    takeUnread(into);
                }
            }
        }
        if (failure != null && into.position() == start && into.hasRemaining()) {
            throw failure;
        }
        return into.position() - start;
    }

    /** All the ciphertext that there is, or nothing if no record can have become whole. */
    private ByteBuffer receive() {
        ByteBuffer wire = shared.wire.clear().limit(TlsBuffers.BYTES - unopened.remaining());
        try {
            socket.read(wire);
        } catch (IOException e) {
            failure = e;
        }
        if (wire.position() == 0 && !mayHoldWholeRecords) {
            return NOTHING;
        }
        mayHoldWholeRecords = false;
        return shared.inbound.clear().put(unopened).put(wire.flip()).flip();
    }

    private void open(ByteBuffer records, ByteBuffer into) {
        try {
            while (records.hasRemaining() && openOne(records, into)) {
                // Each pass opens a record.
            }
        } catch (IOException e) {
            failure = e;
        }
        unopened = failure == null ? copyOf(records) : NOTHING;
    }

    private boolean openOne(ByteBuffer records, ByteBuffer into) throws IOException {
        SSLEngineResult result;
        try {
            result = engine.unwrap(records, into);
        } catch (SSLException e) {
            throw writer.sendAlert() ? e : new PeerAlertException(e);
        }
        bytesWithoutData = result.bytesProduced() > 0 ? 0 : bytesWithoutData + result.bytesConsumed();
        if (result.getStatus() == SSLEngineResult.Status.BUFFER_UNDERFLOW) {
            return false;
        } else if (result.getStatus() == SSLEngineResult.Status.CLOSED) {
            throw new EOFException("the peer closed the TLS session");
        } else if (result.getStatus() == SSLEngineResult.Status.BUFFER_OVERFLOW) {
            throw new SSLException("the peer sent a TLS record that is larger than the session allows");
        } else if (bytesWithoutData > MAX_BYTES_WITHOUT_DATA) {
            throw new SSLException("the peer sent too many TLS records that carry no data");
        }
        boolean served = result.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING && writer.serveEngine();
        return served || result.bytesConsumed() > 0 || result.bytesProduced() > 0;
    }

    private void takeUnread(ByteBuffer into) {
        int bytes = Math.min(unread.remaining(), into.remaining());
        if (bytes > 0) {
            into.put(unread.slice(unread.position(), bytes));
            unread.position(unread.position() + bytes);
        }
        if (!unread.hasRemaining()) {
            unread = NOTHING;
        }
    }

    private static ByteBuffer copyOf(ByteBuffer rest) {
        return rest.hasRemaining()
                ? ByteBuffer.allocate(rest.remaining()).put(rest).flip()
                : NOTHING;
    }
}
