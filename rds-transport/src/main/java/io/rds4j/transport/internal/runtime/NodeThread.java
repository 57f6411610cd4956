package io.rds4j.transport.internal.runtime;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;

/**
 * The node's own thread, which covers for callers: it looks in once per tick while they are about, and watches the
 * selector when they are not. It announces each rest before it looks for work a last time, so whoever brings work
 * either sees the announcement or is seen.
 */
final class NodeThread implements Runnable {
    static final long TICK_NANOS = 1_000_000;

    /** Ticking on between a paced caller's datagrams spares each of them the system call that would wake us. */
    private static final long PACED_NANOS = 4 * TICK_NANOS;

    private static final long THREAD_RETRY_NANOS = 200 * TICK_NANOS;
    private static final long LONG_AGO = Long.MIN_VALUE / 2;

    private enum Rest {
        AWAKE,
        /** Between two flushes of a burst: it will be back so soon that it is not worth waking. */
        NAPPING,
        /** Callers are polling. */
        TICKING,
        /** The same, with a short tick, because others depend on them. */
        STANDING_BY,
        /** A caller is the watcher. */
        PARKED,
        WATCHING,
        /** It waits for a shortage to pass, and waking it would only repeat the failure. */
        RECOVERING
    }

    private final EngineRunner runner;
    private final Engine engine;
    private final Timers timers;
    private final Poller poller;
    private final BurstDetector bursts;
    private final Thread thread;
    private final AtomicReference<Rest> rest = new AtomicReference<>(Rest.AWAKE);
    private final AtomicLong callerPollNanos = new AtomicLong(LONG_AGO);
    private final AtomicInteger unattendedWaits = new AtomicInteger();
    private final Runnable onThreadShortage = this::onThreadShortage;
    private volatile long batchNanos = LONG_AGO;
    private volatile boolean setback;
    private volatile boolean started;
    private volatile boolean stopping;
    private volatile boolean ended;
    private long restUntilNanos;

    /** Whether its last rest beside a watching caller was short. */
    private boolean paced;

    private long threadRetryNanos;

    NodeThread(EngineRunner runner, Engine engine, Poller poller, BurstDetector bursts, String name) {
        this.runner = runner;
        this.engine = engine;
        this.poller = poller;
        this.bursts = bursts;
        timers = engine.timers();
        thread = Threads.newDaemon(name, this);
    }

    void start() {
        started = true;
        thread.start();
    }

    void stop() {
        stopping = true;
        rouse();
        poller.wakeWatcher();
        if (!isCurrent()) { // A listener may have closed the node.
            Threads.join(thread);
        }
    }

    boolean isCurrent() {
        return Thread.currentThread() == thread;
    }

    boolean hasStarted() {
        return started;
    }

    boolean isStopping() {
        return stopping;
    }

    /** If so, it acts on no signal that is raised from now on. */
    boolean hasEnded() {
        return ended;
    }

    boolean hasSetback() {
        return setback;
    }

    /** A pass was left undone, or half done. */
    void onSetback() {
        setback = true;
        wakeNow();
    }

    void noteCaller(long nowNanos) {
        callerPollNanos.lazySet(nowNanos);
    }

    /** Once a caller keeps polling, each arrival would wake the watcher for nothing, which doubles a round trip. */
    void onCallerPolling(long nowNanos) {
        if (rest.get() == Rest.WATCHING && nowNanos - callerPollNanos.get() < TICK_NANOS) {
            rouse();
        }
        noteCaller(nowNanos);
    }

    void onCallerWroteBatch(long nowNanos) {
        batchNanos = nowNanos;
    }

    void countUnattended(int change) {
        unattendedWaits.addAndGet(change);
    }

    void takeOver() {
        if (!isCallerWatching()) {
            callerPollNanos.set(LONG_AGO);
            batchNanos = LONG_AGO;
            if (rest.get() != Rest.WATCHING || engine.hasSignals()) {
                wakeNow();
            }
        }
    }

    /** Shortens a long rest that is not spent in the selector. */
    void standBy() {
        Rest now = rest.get();
        if ((now == Rest.TICKING || now == Rest.NAPPING) && !isCallerWatching()) {
            rouse();
        }
    }

    /** Makes sure that it acts on signals within a tick. */
    void lookInSoon() {
        Rest now = rest.get();
        if (now == Rest.PARKED || now == Rest.WATCHING) {
            rouse();
        }
    }

    void wakeUnlessNapping() {
        if (rest.get() != Rest.NAPPING) {
            wakeNow();
        }
    }

    void wakeNow() {
        if (rest.get() != Rest.RECOVERING) {
            rouse();
        }
    }

    /** In the engine, as its holder leaves. A signal that the engine raised for itself has woken nobody yet. */
    void wakeIfNeeded() {
        Rest now = rest.get();
        boolean unwatched = poller.watcher() == null;
        if ((unwatched && (now == Rest.PARKED || (now == Rest.TICKING && unattendedWaits.get() > 0)))
                || ((now == Rest.PARKED || now == Rest.WATCHING)
                        && (timers.nextDeadlineNanos() < restUntilNanos || engine.hasSignals()))) {
            rouse();
        }
    }

    @Override
    public void run() {
        for (boolean enlisted = false; !stopping; ) {
            try {
                if (!enlisted) {
                    Workers.shortageWaiters().add(onThreadShortage);
                    enlisted = true;
                }
                Thread.interrupted(); // The flag would turn every sleep into a spin.
                if (!restWhileCallersWork()) {
                    workAndRest();
                }
            } catch (Throwable thrown) {
                runner.enter();
                runner.contain(thrown);
                runner.leave();
                LockSupport.parkNanos(HeapReserve.RETRY_NANOS);
            }
        }
        Workers.shortageWaiters().remove(onThreadShortage);
        ended = true;
        if (!HeapReserve.isAvailable()) {
            HeapReserve.awaitRecovery(); // An errand may be waiting.
        }
        runner.enter();
        endWatch();
        runner.leave();
    }

    /** Stays away from the lock while callers are doing everything anyway: queueing for it would slow them down. */
    private boolean restWhileCallersWork() {
        boolean streaming = runner.nowNanos() - batchNanos < TICK_NANOS / 2;
        Rest tick = tick();
        if (poller.watcher() == thread || setback || !(streaming || callersPolledWithin(graceNanos(tick) / 4))) {
            return false;
        }
        rest.set(streaming ? Rest.NAPPING : tick);
        boolean resting = !stopping && !isTakeOverDue(tick) && (streaming || !engine.hasSignals());
        if (resting) {
            engine.counters().publish();
            LockSupport.parkNanos(graceNanos(tick));
        }
        rest.set(Rest.AWAKE);
        return resting;
    }

    private void workAndRest() {
        if (Workers.isShort() && runner.nowNanos() >= threadRetryNanos) {
            threadRetryNanos = runner.nowNanos() + THREAD_RETRY_NANOS;
            Workers.retry();
        }
        long restNanos;
        runner.enter();
        try {
            restNanos = planRest(work());
        } finally {
            runner.leave();
        }
        engine.counters().publish();
        Rest planned = rest.get();
        boolean needed = stopping
                || (planned != Rest.NAPPING && planned != Rest.RECOVERING && engine.hasSignals())
                || ((planned == Rest.TICKING || planned == Rest.STANDING_BY) && isTakeOverDue(planned));
        if (Workers.isShort()) {
            restNanos = Math.min(restNanos, THREAD_RETRY_NANOS);
        }
        if (poller.watcher() == thread) {
            runner.sleepInSelector(needed ? 0 : restNanos);
        } else if (planned != Rest.AWAKE && !needed) { // Leaving may have napped on a lock, and so used up the unpark.
            long startNanos = runner.nowNanos();
            LockSupport.parkNanos(restNanos);
            paced = planned == Rest.PARKED ? runner.nowNanos() - startNanos < PACED_NANOS : paced;
        }
        rest.set(Rest.AWAKE);
    }

    /** Returns whether senders are in a burst. */
    private boolean work() {
        setback = false;
        boolean watched = endWatch();
        boolean burst = engine.hasSignals() && flushSignalled();
        runner.attempt(watched ? EngineRunner.POLL : EngineRunner.SELECT | EngineRunner.POLL);
        if (runner.hasListenersToRun()) {
            runner.leave();
            runner.enter();
        }
        return burst;
    }

    private boolean flushSignalled() {
        Counters counters = engine.counters();
        long startNanos = timers.nowNanos();
        long datagramsBefore = counters.get(Counter.DATAGRAMS_SENT);
        long bytesBefore = counters.get(Counter.BYTES_SENT);
        runner.attempt(EngineRunner.FLUSH);
        return bursts.onFlushed(
                startNanos,
                runner.nowNanos(),
                counters.get(Counter.DATAGRAMS_SENT) - datagramsBefore,
                counters.get(Counter.BYTES_SENT) - bytesBefore);
    }

    private long planRest(boolean burst) {
        Rest tick = tick();
        if (stopping) {
            return 0;
        } else if (setback) {
            return plan(Rest.RECOVERING, HeapReserve.RETRY_NANOS);
        } else if (burst) {
            return plan(Rest.NAPPING, tick == Rest.STANDING_BY ? BurstDetector.NAP_NANOS : bursts.napNanos());
        } else if (poller.watcher() != null) {
            return paced && callersPolledWithin(PACED_NANOS)
                    ? plan(Rest.TICKING, TICK_NANOS)
                    : plan(Rest.PARKED, untilTimerNanos());
        } else if (callersPolledWithin(graceNanos(tick))) {
            return plan(tick, Math.min(graceNanos(tick), untilTimerNanos()));
        }
        boolean armed = runner.attempt(EngineRunner.ARM);
        poller.beginWatch();
        return plan(Rest.WATCHING, armed ? untilTimerNanos() : 0);
    }

    private long plan(Rest next, long nanos) {
        restUntilNanos = timers.nowNanos() + nanos;
        rest.set(next);
        return nanos;
    }

    private boolean endWatch() {
        boolean watched = poller.watcher() == thread;
        if (watched) {
            poller.endWatch();
        }
        return watched;
    }

    private void rouse() {
        if (rest.get() != Rest.AWAKE) {
            if (rest.getAndSet(Rest.AWAKE) == Rest.WATCHING) {
                poller.wakeUp();
            } else {
                LockSupport.unpark(thread);
            }
        }
    }

    private void onThreadShortage() {
        if (!stopping) {
            Workers.shortageWaiters().add(onThreadShortage);
            lookInSoon();
        }
    }

    /** Whether what led to {@code tick} has changed since. */
    private boolean isTakeOverDue(Rest tick) {
        return !isCallerWatching() && (callerPollNanos.get() == LONG_AGO || (tick == Rest.TICKING && tick() != tick));
    }

    private boolean isCallerWatching() {
        Thread watcher = poller.watcher();
        return watcher != null && watcher != thread;
    }

    private Rest tick() {
        return unattendedWaits.get() > 0 ? Rest.STANDING_BY : Rest.TICKING;
    }

    /** How long the selector may go unwatched after a caller's last poll. */
    private static long graceNanos(Rest tick) {
        return tick == Rest.STANDING_BY ? BurstDetector.NAP_NANOS : TICK_NANOS;
    }

    private long untilTimerNanos() {
        return timers.nextDeadlineNanos() - timers.nowNanos();
    }

    private boolean callersPolledWithin(long nanos) {
        return runner.nowNanos() - callerPollNanos.get() < nanos;
    }
}
