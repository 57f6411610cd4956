package io.rds4j.tools.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Turns Ctrl-C into an interrupt of the thread that made this, and gives it a moment to print its summary. */
final class Interruption implements AutoCloseable {
    private static final long GRACE_SECONDS = 5;

    private final CompletableFuture<Boolean> finished = new CompletableFuture<>();
    private final Thread hook;

    Interruption() {
        Thread command = Thread.currentThread();
        hook = new Thread(() -> {
            command.interrupt();
            finished.completeOnTimeout(false, GRACE_SECONDS, TimeUnit.SECONDS).join();
        });
        Runtime.getRuntime().addShutdownHook(hook);
    }

    @Override
    public void close() {
        finished.complete(true);
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException exiting) {
            // The hook has run.
        }
    }
}
