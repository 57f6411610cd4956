package io.rds4j.transport.internal.runtime;

import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An operation that the engine runs for a caller who may not enter it. */
final class Errand<T> implements Runnable {
    private final Supplier<T> action;
    private final Thread caller = Thread.currentThread();
    private @Nullable T result;
    private @Nullable Throwable thrown;
    private volatile boolean done;

    Errand(Supplier<T> action) {
        this.action = action;
    }

    @Override
    public void run() {
        if (!done) { // The unpark may have run out of heap.
            try {
                result = action.get();
            } catch (RuntimeException | Error e) {
                thrown = e;
            }
            done = true;
        }
        LockSupport.unpark(caller);
    }

    /** The wait is short, so an interrupt is kept for later. */
    @SuppressWarnings("NullAway") // The result is null only if the action's was.
    T awaitResult() {
        boolean interrupted = false;
        while (!done) {
            LockSupport.park(this);
            interrupted |= Thread.interrupted();
        }
        if (interrupted) {
            caller.interrupt();
        }
        if (thrown instanceof RuntimeException exception) {
            throw exception;
        } else if (thrown instanceof Error error) {
            throw error;
        }
        return result;
    }
}
