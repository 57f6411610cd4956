package io.rds4j.transport.internal.security.tls;

import java.io.IOException;
import java.nio.ByteBuffer;

/** The peer's first bytes are not TLS. */
public final class PlainTextException extends IOException {
    private static final long serialVersionUID = 1;

    private final byte[] received;

    PlainTextException(byte[] received) {
        super("the peer does not speak TLS");
        this.received = received;
    }

    /** What it has sent instead. */
    public ByteBuffer received() {
        return ByteBuffer.wrap(received).asReadOnlyBuffer();
    }
}
