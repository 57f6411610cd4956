package io.rds4j.internal;

import io.rds4j.Undelivered;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.socket.Reports;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A datagram that was given up, as the API shows it. */
public record Report(Failure failure, ByteBuffer bytes) implements Undelivered {
    /** Shows {@code listener} what the transport reports. */
    public static Reports.@Nullable Listener to(@Nullable Consumer<Undelivered> listener) {
        return listener == null
                ? null
                : (failure, payload) -> listener.accept(new Report(failure, ByteBuffer.wrap(payload)));
    }

    @Override
    public InetSocketAddress destination() {
        return failure.destination();
    }

    @Override
    public ByteBuffer payload() {
        return bytes.duplicate();
    }

    @Override
    public Reason reason() {
        return PublicErrors.reason(failure);
    }

    @Override
    public boolean mayHaveArrived() {
        return failure.mayHaveArrived();
    }

    @Override
    public String detail() {
        return failure.detail();
    }

    @Override
    public String toString() {
        return bytes.capacity() + " bytes to " + destination()
                + (mayHaveArrived() ? " may have arrived (" : " did not arrive (") + reason() + "): " + detail();
    }
}
