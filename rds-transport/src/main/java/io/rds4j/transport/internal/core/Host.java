package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.queue.Signal;
import java.lang.System.Logger.Level;

/** What the engine asks of the world around it. */
public interface Host {
    /** Starts to find out who is at an address. The host must end the dial, but not from within this call. */
    void dial(Dial dial);

    /** Has the engine run soon, because a {@link Signal} was raised. Any thread may call this. */
    void wake();

    /** Whether the calling thread may touch the engine, for assertions. A host with one thread need not say. */
    default boolean isEngineThread() {
        return true;
    }

    /** Records an event that an operator may want to know of. */
    void log(Level level, String message);

    /** Records a mistake of ours, which the engine has survived. */
    void onInternalError(Throwable error);
}
