package io.rds4j.transport.internal.fabric.verbs;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The daemon thread for what would hold up the engine: pinning large ranges, and taking links apart. Jobs run in order,
 * so a link's device outlives every job that was given before the link's close.
 */
final class Worker implements Executor {
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    /** Once it has stopped there is no engine to hold up, so a late job runs in its caller. */
    private final ThreadPoolExecutor thread =
            new ThreadPoolExecutor(
                    1,
                    1,
                    0,
                    TimeUnit.SECONDS,
                    new LinkedBlockingQueue<>(),
                    job -> newThread("rds4j-rdma-worker", job),
                    (job, pool) -> job.run()) {
                @Override
                protected void terminated() {
                    stopped.complete(null);
                }
            };

    /** Starts the thread now, so that no close depends on getting one. */
    Worker() {
        thread.prestartCoreThread();
    }

    /** A thread that keeps alive neither the JVM nor anything of its creator's. */
    static Thread newThread(String name, Runnable job) {
        Thread thread = new Thread(null, job, name, 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(Worker.class.getClassLoader());
        return thread;
    }

    @Override
    public void execute(Runnable job) {
        thread.execute(job);
    }

    /** Waits for the jobs so far, none of which waits long for a peer. */
    void stop() {
        thread.shutdown();
        stopped.join();
    }
}
