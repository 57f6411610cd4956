package io.rds4j.transport.internal.core;

import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;

/** A request from any thread for something to be done in the engine. Raising it again before then is free. */
public final class Signal {
    private final AtomicBoolean raised = new AtomicBoolean();
    private final Queue<Signal> queue;
    private final Runnable action;

    Signal(Queue<Signal> queue, Runnable action) {
        this.queue = queue;
        this.action = action;
    }

    /** Queues the action. The caller must then run the engine, or wake the host. */
    public void raise() {
        if (raised.compareAndSet(false, true)) {
            queue.add(this);
        }
    }

    void run() {
        raised.set(false); // First, so that what happens during the action is not missed.
        action.run();
    }
}
