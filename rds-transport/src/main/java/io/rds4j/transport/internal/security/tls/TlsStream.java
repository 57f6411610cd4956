package io.rds4j.transport.internal.security.tls;

import io.rds4j.transport.internal.fabric.Stream;
import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;

/** An established TLS session. It runs no application code, and holds memory only for what is left over from a call. */
final class TlsStream implements Stream {
    private final Stream socket;
    private final RecordWriter writer;
    private final RecordReader reader;

    /** {@code early} is the ciphertext that arrived behind the handshake. */
    TlsStream(Stream socket, SSLEngine engine, TlsBuffers shared, ByteBuffer early) {
        this.socket = socket;
        writer = new RecordWriter(socket, engine, shared);
        reader = new RecordReader(socket, engine, shared, writer, early);
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        writer.flush();
        return reader.read(into);
    }

    @Override
    public long write(ByteBuffer[] from, int count) throws IOException {
        return writer.write(from, count);
    }

    /** An owner whose bytes were all taken will not write again, so ciphertext that can leave now asks for a read. */
    @Override
    public boolean isReadable() {
        return socket.isReadable() || reader.hasBuffered() || writer.canFlush();
    }

    @Override
    public boolean isWriteBlocked() {
        return socket.isWriteBlocked();
    }

    @Override
    public void close() {
        try {
            writer.sayGoodbye();
        } finally {
            socket.close();
        }
    }
}
