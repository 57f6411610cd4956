package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.queue.Signals;
import io.rds4j.transport.internal.queue.Waiters;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Runs a node's blocking work and the application's code, on threads that start on demand and that all nodes share.
 * While the process can start no thread a task waits, and the nodes' own threads try again. Thread-safe.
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

    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final Signals UNSTARTED = new Signals();
    private static final Waiters SHORTAGE_WAITERS = new Waiters();

    /** Runs {@code task} on a thread of its own. If this throws, the heap was full and the task will not run. */
    @Override
    public void execute(Runnable task) {
        new Job(task).start();
    }

    /** An executor that starts its tasks in order, and occupies at most {@code maxThreads} threads. */
    public Executor lane(int maxThreads) {
        return new Lane(maxThreads);
    }

    /** Waits for a worker to open {@code done}, whatever interrupts come, and also when no node is left to retry. */
    public static void await(CountDownLatch done, long timeoutNanos) {
        boolean interrupted = false;
        long startNanos = System.nanoTime();
        for (long leftNanos = timeoutNanos;
                leftNanos > 0;
                leftNanos = timeoutNanos - (System.nanoTime() - startNanos)) {
            try {
                if (done.await(Math.min(leftNanos, RETRY_NANOS), TimeUnit.NANOSECONDS)) {
                    break;
                }
                retry();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Woken by a shortage. They must then call {@link #retry} for as long as {@link #isShort}. */
    static Waiters shortageWaiters() {
        return SHORTAGE_WAITERS;
    }

    static boolean isShort() {
        return !UNSTARTED.isEmpty();
    }

    static void retry() {
        UNSTARTED.run();
    }

    /** Whatever a task throws, even a checked exception from another language, ends that task alone. */
    public static void runContained(Runnable task) {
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
    static final class Job {
        private final Runnable task;
        private final Signal retry = UNSTARTED.newSignal(this::attempt);

        Job(Runnable task) {
            this.task = task;
        }

        void start() {
            if (!attempt()) {
                SHORTAGE_WAITERS.wakeAll();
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

    private static final class Lane implements Executor {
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
