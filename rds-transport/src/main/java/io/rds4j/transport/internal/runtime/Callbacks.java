package io.rds4j.transport.internal.runtime;

import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Runs application code one task at a time and in order, on a borrowed thread and with no lock held. Thread-safe. */
public final class Callbacks implements Executor {
    private static final long THREAD_KEEP_ALIVE_SECONDS = 5;

    /** Each queue takes one thread at most, so that one socket's blocked listener holds up no other's. */
    private static final Executor THREADS = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            THREAD_KEEP_ALIVE_SECONDS,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            task -> Threads.newDaemon("rds4j-callbacks", task));

    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final AtomicInteger unfinished = new AtomicInteger();
    private volatile @Nullable Thread runner;

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        if (unfinished.getAndIncrement() == 0) {
            THREADS.execute(this::runAll);
        }
    }

    /** Waits until the tasks so far have run, or the time is up. A task that calls this does not wait for itself. */
    public void drain(long timeoutNanos) {
        if (unfinished.get() > 0 && !isRunningThisThread()) {
            CompletableFuture<Boolean> reached = new CompletableFuture<>();
            execute(() -> reached.complete(true));
            reached.completeOnTimeout(false, timeoutNanos, TimeUnit.NANOSECONDS).join();
        }
    }

    /** Whether the caller is one of this queue's tasks. */
    public boolean isRunningThisThread() {
        return runner == Thread.currentThread();
    }

    private void runAll() {
        Thread self = Thread.currentThread();
        do {
            runner = self;
            try {
                tasks.remove().run();
            } catch (RuntimeException | Error thrown) {
                self.getUncaughtExceptionHandler().uncaughtException(self, thrown);
            }
            runner = null;
        } while (unfinished.decrementAndGet() > 0);
    }
}
