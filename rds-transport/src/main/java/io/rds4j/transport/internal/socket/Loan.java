package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.buffer.PerDatagram;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.ReceiveQueue;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One received datagram after another, each lent to a handler for the length of its call. */
public abstract class Loan {
    @Nullable
    Message message;

    private int offset;
    private int length;
    private boolean followsGap;

    /** Shows the datagram to the application. */
    protected abstract void use() throws IOException;

    /** Consumes the locked datagram. */
    @PerDatagram
    void take(ReceiveQueue inbox, Message locked) {
        message = locked;
        offset = inbox.offset(locked);
        length = inbox.length(locked);
        followsGap = inbox.followsGap(locked);
        inbox.consume(locked, length);
    }

    public ByteBuffer payload() {
        return lent().slab().lend(offset, length);
    }

    public InetSocketAddress source() {
        return lent().source();
    }

    public SocketAddress sender() {
        return lent().sender();
    }

    public UUID sourceNode() {
        return lent().peer().node();
    }

    public List<X509Certificate> sourceCertificates() {
        return lent().peer().certificates();
    }

    public boolean followsGap() {
        return followsGap;
    }

    private Message lent() {
        if (message == null) {
            throw new IllegalStateException("A Datagram is valid only during its handler's call: copy what you keep");
        }
        return message;
    }
}
