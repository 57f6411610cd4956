package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.core.Message;
import io.rds4j.transport.internal.observe.EventLog;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.runtime.Callbacks;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells a socket's listener, or else the log, of the datagrams that were given up, in the order they were sent. */
public final class Reports {
    private final Callbacks callbacks = new Callbacks();
    private final EventLog log;
    private final ApiErrors errors;
    private volatile @Nullable Listener listener;

    /** In the engine: the failure that was logged last. One stands for a whole backlog, and gets one line. */
    private @Nullable Failure logged;

    /** Hears of one datagram, whose bytes are its to keep. */
    public interface Listener {
        void onUndelivered(Failure failure, byte[] payload);
    }

    Reports(EventLog log, ApiErrors errors) {
        this.errors = errors;
        this.log = log;
    }

    void setListener(@Nullable Listener listener) {
        this.listener = listener;
    }

    /** The queue that the socket's futures share with its reports, which keeps them in order. */
    Callbacks callbacks() {
        return callbacks;
    }

    /** In the engine. The message stays charged to the node until the listener gets to it, which bounds the queue. */
    @SuppressWarnings("ReferenceEquality")
    void add(Message message, Failure failure) {
        Listener told = listener;
        if (told != null) {
            message.retain();
            callbacks.execute(() -> tell(told, message, failure));
        } else if (failure != logged) {
            logged = failure;
            log.logLoss(errors.undelivered(failure).getMessage() + ". RdsSocket.onUndelivered tells which");
        }
    }

    private void tell(Listener told, Message message, Failure failure) {
        List<byte[]> payloads;
        try {
            payloads = message.copyDatagrams();
        } finally {
            message.release();
        }
        for (byte[] payload : payloads) {
            try {
                told.onUndelivered(failure, payload);
            } catch (RuntimeException | Error thrown) {
                log.logError("An onUndelivered listener threw", thrown);
            }
        }
    }
}
