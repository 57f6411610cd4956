package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.runtime.Threads;
import java.lang.ref.Cleaner;

/** Closes what the application has dropped without closing, as the JDK does for its sockets. */
public final class Cleanup {
    private static final Cleaner CLEANER = Cleaner.create(task -> Threads.newDaemon("rds4j-cleaner", task));

    private Cleanup() {}

    /** Runs {@code action}, which must neither block nor refer to {@code owner}, once that is unreachable. */
    public static void whenForgotten(Object owner, Runnable action) {
        CLEANER.register(owner, action);
    }
}
