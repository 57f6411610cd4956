package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.queue.Signals;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Runs application code one task at a time and in order, on a worker and with no lock held. Each queue takes one thread
 * at most, so that one socket's blocked listener holds up no other's. Thread-safe.
 */
public final class Callbacks implements Executor {
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Signals signals = new Signals();
    private final AtomicInteger unfinished = new AtomicInteger();
    private final Workers.Job job = new Workers.Job(this::runAll);
    private volatile @Nullable Thread runner;

    /** If this throws, the heap or the stack was full and the task will not run. */
    @Override
    public void execute(Runnable task) {
        StackRoom.require();
        tasks.add(task);
        countOne();
    }

    /** A task that is made beforehand, so that {@link #raise} allocates nothing. */
    public Signal newSignal(Runnable action) {
        return signals.newSignal(() -> Workers.runContained(action));
    }

    /** Has one of this queue's signals run, before any task that is added later. It never throws. */
    public void raise(Signal signal) {
        signal.raise();
        countOne();
    }

    /** Waits until the tasks so far have run, or the time is up. A task that calls this does not wait for itself. */
    public void drain(long timeoutNanos) {
        if (unfinished.get() > 0 && !isRunningThisThread()) {
            CountDownLatch reached = new CountDownLatch(1);
            execute(reached::countDown);
            Workers.await(reached, timeoutNanos);
        }
    }

    /** Whether the caller is one of this queue's tasks. */
    public boolean isRunningThisThread() {
        return runner == Thread.currentThread();
    }

    private void countOne() {
        if (unfinished.getAndIncrement() == 0) {
            job.start();
        }
    }

    private void runAll() {
        do {
            if (!HeapReserve.isAvailable()) {
                HeapReserve.awaitRecovery();
            }
            runner = Thread.currentThread();
            Runnable task = tasks.poll();
            signals.run();
            if (task != null) {
                Workers.runContained(task);
            }
            runner = null;
        } while (unfinished.decrementAndGet() > 0);
    }
}
