package io.rds4j.transport.internal.security;

import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Lets a dialler begin a TLS handshake only while a core is free of those under way. Otherwise all of a crowd would
 * advance together, time out together and start again. It is for workers only, and for all nodes of a process at once,
 * since those share the cores.
 */
final class CoreShare {
    static final CoreShare OF_PROCESS =
            new CoreShare(Math.max(2, Runtime.getRuntime().availableProcessors()), TimeUnit.SECONDS.toNanos(1));

    private final int cores;
    private final long patienceNanos;

    /** The newest goes first, as in {@link JobQueue}. */
    private final ArrayDeque<Thread> waiting = new ArrayDeque<>();

    private int computing;

    /** Grows whenever those who compute are no longer counted. */
    private int era;

    private long lastBegunNanos = System.nanoTime();
    private long lastChangeNanos = lastBegunNanos;

    /**
     * One dialler may begin in every {@code patienceNanos} whatever else goes on, or callers could shut out a node's own
     * dials. If no step has begun or ended for as long, those under way are taken to hang in the application's code.
     */
    CoreShare(int cores, long patienceNanos) {
        this.cores = cores;
        this.patienceNanos = patienceNanos;
    }

    /** Runs a step that a peer is waiting for, at once. */
    void carryOn(Runnable work) {
        runCounted(count(), work);
    }

    /** Runs a handshake's first step when a core is free, unless it is {@code abandoned} before. */
    void begin(Runnable work, BooleanSupplier abandoned) {
        Thread self = Thread.currentThread();
        int countedIn;
        try {
            synchronized (this) {
                waiting.push(self);
            }
            while ((countedIn = tryBegin(self)) < 0) {
                LockSupport.parkNanos(patienceNanos);
                if (abandoned.getAsBoolean()) {
                    return;
                }
            }
        } finally {
            leave(self);
        }
        runCounted(countedIn, work);
    }

    synchronized boolean hasWaiters() {
        return !waiting.isEmpty();
    }

    private synchronized int tryBegin(Thread self) {
        long nowNanos = System.nanoTime();
        if (computing >= cores && nowNanos - lastChangeNanos >= patienceNanos) {
            era = (era + 1) & Integer.MAX_VALUE;
            computing = 0;
            wakeNewest();
        }
        boolean mayBegin = computing < cores || nowNanos - lastBegunNanos >= patienceNanos;
        if (!mayBegin || !self.equals(waiting.peek())) {
            return -1;
        }
        lastBegunNanos = nowNanos;
        return count();
    }

    private void runCounted(int countedIn, Runnable work) {
        try {
            work.run();
        } finally {
            discount(countedIn);
        }
    }

    private synchronized int count() {
        lastChangeNanos = System.nanoTime();
        computing++;
        return era;
    }

    private synchronized void discount(int countedIn) {
        lastChangeNanos = System.nanoTime();
        computing -= countedIn == era ? 1 : 0;
        wakeNewest();
    }

    private synchronized void leave(Thread self) {
        waiting.remove(self);
        wakeNewest();
    }

    private void wakeNewest() {
        if (computing < cores) {
            LockSupport.unpark(waiting.peek());
        }
    }
}
