package io.rds4j.transport.internal.fabric.shm;

import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * Does file work on a thread that nobody interrupts. A set-up may run on an application's thread, where an interrupt
 * would close the {@code FileChannel}; clearing the flag first would not stop one that comes meanwhile.
 */
final class Uninterrupted {
    private Uninterrupted() {}

    /** Waits for the result, and leaves the caller's interrupt flag as it would otherwise be. */
    static <T> T call(Callable<T> work) throws IOException {
        CompletableFuture<T> result = new CompletableFuture<>();
        Thread thread = new Thread(null, () -> complete(result, work), "rds4j-shm-setup", 0, false);
        thread.setDaemon(true);
        try {
            thread.start();
            return result.join();
        } catch (OutOfMemoryError noThread) {
            throw new IOException("cannot start a thread to set up shared memory", noThread);
        } catch (CompletionException failed) {
            throw failed.getCause() instanceof IOException cause ? cause : new IOException(failed.getCause());
        }
    }

    private static <T> void complete(CompletableFuture<T> result, Callable<T> work) {
        try {
            result.complete(work.call());
        } catch (Throwable failure) {
            result.completeExceptionally(failure);
        }
    }
}
