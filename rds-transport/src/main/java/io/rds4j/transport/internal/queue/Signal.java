package io.rds4j.transport.internal.queue;

import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A request from any thread for something to be done by another. Raising it again before then is free. */
public final class Signal {
    private final AtomicBoolean raised = new AtomicBoolean();
    private final Signals signals;
    private final Runnable action;

    /** While it is raised. */
    @Nullable
    Signal next;

    Signal(Signals signals, Runnable action) {
        this.signals = signals;
        this.action = action;
    }

    /** Queues the action, and allocates nothing. The caller must then run the signals, or wake whoever does. */
    public void raise() {
        if (raised.compareAndSet(false, true)) {
            signals.add(this);
        }
    }

    void run() {
        raised.set(false); // First, so that what happens during the action is not missed.
        try {
            action.run();
        } catch (OutOfMemoryError shortage) {
            raise();
            throw shortage;
        }
    }
}
