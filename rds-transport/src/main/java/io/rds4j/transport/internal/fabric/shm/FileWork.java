package io.rds4j.transport.internal.fabric.shm;

import java.io.IOException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Runs the steps of one set-up on workers, never two at once. File systems can stall, and the engine may be running on an
 * application's thread, where an interrupt would close the file. Only workers take this object's monitor.
 */
abstract class FileWork implements Runnable {
    private final Executor workers;
    private final Runnable wake;
    private volatile @Nullable Throwable failure;
    private volatile boolean abandoned;

    /** {@code wake} runs after each step. */
    FileWork(Executor workers, Runnable wake) {
        this.workers = workers;
        this.wake = wake;
    }

    /** Takes the step that is due. */
    abstract void step() throws IOException;

    /** Takes back whatever the steps have done. It may be called twice. */
    abstract void undo();

    final void startStep() {
        try {
            workers.execute(this);
        } catch (OutOfMemoryError shortage) {
            // If this was to be the undo, the collector closes and unmaps the file, and a sweep removes its name.
            failure = shortage;
        }
    }

    /** Throws if a step has failed. */
    final void checkSteps() throws IOException {
        Throwable cause = failure;
        if (cause != null) {
            throw cause instanceof IOException reason ? reason : new IOException("its set-up failed: " + cause, cause);
        }
    }

    /** Skips a step that has not begun, and cleans up after one that has. */
    final void abandon() {
        abandoned = true;
        startStep();
    }

    @Override
    public final synchronized void run() {
        if (abandoned) {
            undo();
            return;
        }
        try {
            step();
        } catch (IOException | RuntimeException | Error thrown) {
            failure = thrown;
        }
        wake.run();
    }
}
