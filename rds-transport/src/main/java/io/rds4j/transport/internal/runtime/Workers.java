package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.queue.Signals;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Runs a node's blocking work and the application's code, on threads that start on demand and that all nodes share.
 * While the process can start no thread a task waits, and the node's own thread tries again. Thread-safe.
 */
public final class Workers implements Executor {
    private static final long THREAD_KEEP_ALIVE_SECONDS = 5;

    private static final Executor THREADS = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            THREAD_KEEP_ALIVE_SECONDS,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            task -> Threads.newDaemon("rds4j-worker", task));

    private final Signals unstarted = new Signals();
    private volatile Runnable onShortage = () -> {};

    /** Runs {@code task} on a thread of its own. If this throws, the heap was full and the task will not run. */
    @Override
    public void execute(Runnable task) {
        new Job(task).start();
    }

    /** An executor that starts its tasks in order, and occupies at most {@code maxThreads} threads. */
    public Executor lane(int maxThreads) {
        return new Lane(maxThreads);
    }

    /** {@code action} must see to it that {@link #retry} is called for as long as {@link #isShort}. */
    void onShortage(Runnable action) {
        onShortage = action;
    }

    boolean isShort() {
        return !unstarted.isEmpty();
    }

    void retry() {
        unstarted.run();
    }

    /** Whatever a task throws, even a checked exception from another language, ends that task alone. */
    static void runContained(Runnable task) {
        try {
            task.run();
        } catch (Throwable thrown) {
            try {
                Thread self = Thread.currentThread();
                self.getUncaughtExceptionHandler().uncaughtException(self, thrown);
            } catch (Throwable ignored) {
                // The JVM ignores what such a handler throws too.
            }
        }
    }

    /** A task that can be started any number of times, and never fails to start for good. */
    final class Job {
        private final Runnable task;
        private final Signal retry = unstarted.newSignal(this::attempt);

        Job(Runnable task) {
            this.task = task;
        }

        void start() {
            if (!attempt()) {
                onShortage.run();
            }
        }

        private boolean attempt() {
            try {
                THREADS.execute(task);
                return true;
            } catch (OutOfMemoryError noThreadOrNoHeap) {
                retry.raise();
                return false;
            }
        }
    }

    private final class Lane implements Executor {
        private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
        private final Semaphore freeThreads;

        Lane(int maxThreads) {
            freeThreads = new Semaphore(maxThreads);
        }

        @Override
        public void execute(Runnable task) {
            Job job = new Job(this::runAll);
            tasks.add(task);
            if (freeThreads.tryAcquire()) {
                job.start();
            }
        }

        private void runAll() {
            do {
                for (Runnable task; (task = tasks.poll()) != null; ) {
                    runContained(task);
                }
                freeThreads.release();
            } while (!tasks.isEmpty() && freeThreads.tryAcquire());
        }
    }
}
