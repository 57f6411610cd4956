package io.rds4j.transport.internal.fabric.shm;

import io.rds4j.transport.internal.fabric.Stream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What is left for the TCP connection to do: a byte on it wakes the peer, and its end tells that the peer has gone.
 * A failure is kept for later, because the ring may still hold the peer's last frames.
 */
final class Doorbell {
    private final Stream stream;
    private final ByteBuffer[] chime = {ByteBuffer.allocate(1)};
    private final ByteBuffer heard = ByteBuffer.allocate(64);
    private boolean ringOwed;
    private @Nullable IOException failure;

    Doorbell(Stream stream) {
        this.stream = stream;
    }

    void ring() {
        try {
            chime[0].clear();
            ringOwed = stream.write(chime, 1) == 0;
        } catch (IOException broken) {
            fail(broken);
        }
    }

    /** Whether {@link #attend} and {@link #checkPeer} would both do nothing. */
    boolean isQuiet() {
        return failure == null && !stream.isReadable() && !canRingAgain();
    }

    /** Makes a system call only if the stream is known to need one. */
    void attend() {
        if (canRingAgain()) {
            ring();
        }
        if (stream.isReadable()) {
            try {
                stream.read(heard.clear());
            } catch (IOException ended) {
                fail(ended);
            }
        }
    }

    /** Throws if the connection has ended. */
    void checkPeer() throws IOException {
        if (failure != null) {
            throw failure;
        }
    }

    void close() {
        stream.close();
    }

    private boolean canRingAgain() {
        return ringOwed && !stream.isWriteBlocked();
    }

    private void fail(IOException cause) {
        ringOwed = false;
        if (failure == null) {
            failure = cause;
        }
    }
}
