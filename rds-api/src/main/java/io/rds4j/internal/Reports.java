package io.rds4j.internal;

import io.rds4j.Undelivered;
import io.rds4j.transport.internal.core.Message;
import io.rds4j.transport.internal.observe.EventLog;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.runtime.Callbacks;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells a socket's listener, or else the log, of the datagrams that were given up, in the order they were sent. */
public final class Reports {
    private final Callbacks callbacks = new Callbacks();
    private final EventLog log;
    private volatile @Nullable Consumer<Undelivered> listener;

    /** In the turn: the failure that was logged last. One stands for a whole backlog, and gets one line. */
    private @Nullable Failure logged;

    Reports(EventLog log) {
        this.log = log;
    }

    public void setListener(@Nullable Consumer<Undelivered> listener) {
        this.listener = listener;
    }

    /** The queue that the socket's futures share with its reports, which keeps them in order. */
    Callbacks callbacks() {
        return callbacks;
    }

    /** In the turn. The message stays charged to the node until the listener gets to it, which bounds the queue. */
    @SuppressWarnings("ReferenceEquality")
    void add(Message message, Failure failure) {
        Consumer<Undelivered> told = listener;
        if (told != null) {
            message.retain();
            callbacks.execute(() -> tell(told, message, failure));
        } else if (failure != logged) {
            logged = failure;
            log.logLoss(SocketErrors.undelivered(failure).getMessage() + ". RdsSocket.onUndelivered tells which");
        }
    }

    private void tell(Consumer<Undelivered> told, Message message, Failure failure) {
        List<byte[]> payloads;
        try {
            payloads = message.copyDatagrams();
        } finally {
            message.release();
        }
        for (byte[] payload : payloads) {
            try {
                told.accept(new Report(failure, ByteBuffer.wrap(payload)));
            } catch (RuntimeException | Error thrown) {
                log.logError("An onUndelivered listener threw", thrown);
            }
        }
    }

    private record Report(Failure failure, ByteBuffer bytes) implements Undelivered {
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
            return SocketErrors.reason(failure);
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
}
