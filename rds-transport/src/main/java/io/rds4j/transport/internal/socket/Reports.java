package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.core.Message;
import io.rds4j.transport.internal.observe.EventLog;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.runtime.Callbacks;
import io.rds4j.transport.internal.runtime.HeapReserve;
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
            try {
                callbacks.execute(() -> tell(told, message, failure));
            } catch (OutOfMemoryError shortage) {
                message.release();
                throw shortage;
            }
        } else if (failure != logged) {
            log.logLoss(errors.undelivered(failure).getMessage() + ". RdsSocket.onUndelivered tells which");
            logged = failure;
        }
    }

    private void tell(Listener told, Message message, Failure failure) {
        List<byte[]> payloads = copyDatagrams(message);
        message.release();
        for (int i = 0; i < payloads.size(); i++) {
            try {
                told.onUndelivered(failure, payloads.get(i));
            } catch (Throwable thrown) { // Other languages throw checked exceptions too.
                logThrown(thrown);
            }
        }
    }

    private static List<byte[]> copyDatagrams(Message message) {
        while (true) {
            try {
                return message.copyDatagrams();
            } catch (OutOfMemoryError shortage) {
                HeapReserve.awaitRecovery();
            }
        }
    }

    private void logThrown(Throwable thrown) {
        try {
            log.logError("An onUndelivered listener threw", thrown);
        } catch (OutOfMemoryError shortage) {
            HeapReserve.awaitRecovery(); // The next report should fare better.
        }
    }
}
