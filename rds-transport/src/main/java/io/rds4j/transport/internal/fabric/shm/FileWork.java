package io.rds4j.transport.internal.fabric.shm;

import java.io.IOException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Runs the steps of one set-up on workers, never two at once. File systems can stall, and the engine may be running on an
 * application's thread, where an interrupt would close the file. Only workers take this object's monitor.
 */
final class FileWork {
    private final Executor workers;
    private final Runnable wake;
    private final Runnable cleanUp;
    private volatile @Nullable Throwable failure;
    private volatile boolean abandoned;

    interface Step {
        void run() throws IOException;
    }

    /** {@code wake} runs after each step, and {@code undo} takes back whatever the steps have done. */
    FileWork(Executor workers, Runnable wake, Runnable undo) {
        this.workers = workers;
        this.wake = wake;
        cleanUp = () -> {
            synchronized (this) {
                undo.run();
            }
        };
    }

    void start(Step step) {
        try {
            workers.execute(() -> run(step));
        } catch (OutOfMemoryError shortage) {
            failure = shortage;
        }
    }

    /** Throws if a step has failed. */
    void check() throws IOException {
        Throwable cause = failure;
        if (cause != null) {
            throw cause instanceof IOException reason ? reason : new IOException("its set-up failed: " + cause, cause);
        }
    }

    /** Skips a step that has not begun, and cleans up after one that has. */
    void abandon() {
        abandoned = true;
        try {
            workers.execute(cleanUp);
        } catch (OutOfMemoryError ignored) {
            // The collector closes and unmaps the file, and a sweep removes its name.
        }
    }

    private synchronized void run(Step step) {
        if (abandoned) {
            return;
        }
        try {
            step.run();
        } catch (IOException | RuntimeException | Error thrown) {
            failure = thrown;
        }
        wake.run();
    }
}
