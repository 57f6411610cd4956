package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.observe.EventLog;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.runtime.Callbacks;
import io.rds4j.transport.internal.runtime.HeapReserve;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Tells a socket's listener, or else the log, of the datagrams that were given up, in the order they were sent. */
public final class Reports {
    private final Callbacks callbacks = new Callbacks();
    private final EventLog log;
    private final ApiErrors errors;
    private final AtomicReference<@Nullable Message> newestUntold = new AtomicReference<>();
    private final Signal due = callbacks.newSignal(this::tellAll);
    private volatile @Nullable Listener listener;

    /** The failure that was logged last. One stands for a whole backlog, and gets one line. */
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
    void add(Message message, Failure failure) {
        message.retain();
        message.markFailed(failure);
        Message older;
        do {
            older = newestUntold.get();
            message.nextReport = older;
        } while (!newestUntold.compareAndSet(older, message));
        if (older == null) {
            callbacks.raise(due);
        }
    }

    private void tellAll() {
        Message oldest = null;
        for (Message message = newestUntold.getAndSet(null), older; message != null; message = older) {
            older = message.nextReport;
            message.nextReport = oldest;
            oldest = message;
        }
        while (oldest != null) {
            Message message = oldest;
            try {
                oldest = message.nextReport;
                tell(message);
            } catch (OutOfMemoryError shortage) {
                oldest = message;
                HeapReserve.awaitRecovery();
            }
        }
    }

    /** Allocates before it tells anything, so that it can be done again. */
    @SuppressWarnings("ReferenceEquality")
    private void tell(Message message) {
        Listener told = listener;
        Failure failure = message.failure();
        if (told == null && failure != logged) {
            log.logLoss(errors.undelivered(failure).getMessage() + ". RdsSocket.onUndelivered tells which");
            logged = failure;
        }
        List<byte[]> payloads = told == null ? List.of() : message.copyDatagrams();
        message.release();
        for (int i = 0; told != null && i < payloads.size(); i++) {
            try {
                told.onUndelivered(failure, payloads.get(i));
            } catch (Throwable thrown) { // Other languages throw checked exceptions too.
                logThrown(thrown);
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
