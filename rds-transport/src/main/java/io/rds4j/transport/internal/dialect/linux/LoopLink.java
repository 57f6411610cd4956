package io.rds4j.transport.internal.dialect.linux;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.OutgoingFrame;
import java.io.IOException;
import org.agrona.DirectBuffer;

/** Joins an address to itself. Linux's protocols cannot, as both ends would have the same name. */
final class LoopLink implements Link {
    private static final int MESSAGES_PER_PASS = 256;
    private static final DirectBuffer NOTHING = new SafeBuffer(new byte[0]);

    private final LinuxConnection connection;
    private final OutgoingFrame message = new OutgoingFrame();
    private boolean hasMessage;

    private LoopLink(LinuxConnection connection) {
        this.connection = connection;
    }

    /** An attempt that succeeds at once. */
    static Attempt attempt(LinuxConnection connection) {
        return new Attempt() {
            @Override
            public Link poll() {
                return new LoopLink(connection);
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public boolean poll() throws IOException {
        for (int moved = 0; moved < MESSAGES_PER_PASS; moved++) {
            hasMessage = hasMessage || connection.nextMessage(message);
            if (!hasMessage || !connection.admit(message.header())) {
                return moved > 0;
            }
            Chunk payload = message.payload();
            if (payload == null) {
                connection.onFrame(message.header(), NOTHING, 0, 0);
            } else {
                connection.onFrame(
                        message.header(),
                        payload.buffer(),
                        payload.offset(),
                        message.header().length());
            }
            abandonMessage();
        }
        return true;
    }

    @Override
    public void transmit() throws IOException {
        if (poll() && !arm()) {
            connection.onLinkReady();
        }
    }

    @Override
    public boolean arm() {
        return connection.arrivals().isResting() || !(hasMessage || connection.hasOutgoing());
    }

    @Override
    public boolean pollsCheaply() {
        return true;
    }

    @Override
    public void acknowledgeWithin(long delayNanos) {}

    @Override
    public void abandonMessage() {
        hasMessage = false;
        message.end();
    }

    @Override
    public Usage usage() {
        return new Usage(0, hasMessage ? 1 : 0, 1);
    }

    @Override
    public void close() {
        abandonMessage();
    }
}
