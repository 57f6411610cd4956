package io.rds4j.transport.internal.security;

import java.util.ArrayDeque;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The order in which handshakes get a worker when there are too many. Those that have had one go first, so that no work
 * is wasted. Of the others the newest goes first: served in order, each would begin just as its peer gives up.
 */
final class JobQueue implements Runnable {
    private final Executor workers;

    /** Each handshake has one job at most in these. */
    private final ArrayDeque<Runnable> begun = new ArrayDeque<>();

    private final ArrayDeque<Runnable> fresh = new ArrayDeque<>();

    /** Runs that the workers still owe us. Those of withdrawn jobs serve later ones, so they cannot pile up. */
    private int runsOwed;

    JobQueue(Executor workers) {
        this.workers = workers;
    }

    void add(Runnable job, boolean isFirstOfItsHandshake) {
        if (enqueue(job, isFirstOfItsHandshake)) {
            workers.execute(this);
            countRunOwed();
        }
    }

    /** Tells whether the job was still waiting. If not, it is left to finish: an interrupt could close channels. */
    synchronized boolean withdraw(Runnable job) {
        return fresh.remove(job) || begun.remove(job);
    }

    @Override
    public void run() {
        Runnable job = take();
        if (job != null) {
            job.run();
        }
    }

    private synchronized boolean enqueue(Runnable job, boolean first) {
        (first ? fresh : begun).add(job);
        return runsOwed < fresh.size() + begun.size();
    }

    private synchronized void countRunOwed() {
        runsOwed++;
    }

    private synchronized @Nullable Runnable take() {
        runsOwed--;
        return begun.isEmpty() ? fresh.pollLast() : begun.poll();
    }
}
