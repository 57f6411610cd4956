package io.rds4j.transport.internal.runtime;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * Decides which thread runs the engine. Callers do when they can, since a hand-over between threads costs as much as
 * the network. The node's own thread covers for them: it looks in once per tick while they are about, and watches the
 * selector when they are not.
 */
public final class EngineRunner {
    private static final long TICK_NANOS = 1_000_000;
    private static final long CHEAP_SELECT_PERIOD_NANOS = 20_000;
    private static final long LONG_AGO = Long.MIN_VALUE / 2;

    /** What the node's thread is doing. */
    private enum Rest {
        AWAKE,
        /** Between two flushes of a burst: it will be back so soon that it is not worth waking. */
        NAPPING,
        /** Callers are polling. */
        TICKING,
        /** A caller is the watcher. */
        PARKED,
        WATCHING
    }

    private final long originNanos = System.nanoTime();
    private final Engine engine;
    private final Timers timers;
    private final Poller poller;
    private final EngineLock turn = new EngineLock(this::beforeLeaving);
    private final BurstDetector pace = new BurstDetector();
    private final Thread thread;
    private final AtomicReference<Rest> rest = new AtomicReference<>(Rest.AWAKE);
    private final AtomicLong callerPollNanos = new AtomicLong(LONG_AGO);
    private final AtomicInteger parkedCallers = new AtomicInteger();
    private volatile long batchNanos = LONG_AGO;

    private volatile boolean stopping;
    private long restUntilNanos;
    private long selectNanos;

    public EngineRunner(Engine engine, Poller poller, String threadName) {
        this.engine = engine;
        this.poller = poller;
        timers = engine.timers();
        thread = Threads.newDaemon(threadName, this::runNodeThread);
    }

    /** The engine's clock. */
    public long nowNanos() {
        return System.nanoTime() - originNanos;
    }

    /** Runs {@code action} in the engine's turn, and transmits whatever is ready afterwards. */
    public void run(Runnable action) {
        enter();
        try {
            action.run();
        } finally {
            leave();
        }
    }

    /** Like {@link #run}, with a result. */
    public <T> T call(Supplier<T> action) {
        enter();
        try {
            return action.get();
        } finally {
            leave();
        }
    }

    /** A datagram is among the first of its batch. A lone one leaves at once; in a burst the next is about to follow. */
    public void onEarlyInBatch(int datagramBytes, boolean flowIsBatching) {
        long nowNanos = nowNanos();
        if (!pace.isLone(nowNanos, datagramBytes, flowIsBatching)) {
            pace.onSend(nowNanos);
            wake();
        } else if (turn.enterOrDelegate()) {
            timers.advanceTo(nowNanos);
            turn.leave();
            pace.onSend(nowNanos());
        } else {
            pace.onSend(nowNanos);
        }
    }

    /** A whole batch is waiting. The caller writes it, and collects the acks and credits for the next. */
    public void onBatchFull() {
        pollAsCaller(nowNanos());
        long endNanos = nowNanos();
        pace.onSend(endNanos);
        batchNanos = endNanos;
    }

    /** A caller has found nothing to receive, so its next send is a request or a reply, and not part of a burst. */
    public void expectLoneSend() {
        pace.expectLoneSend();
    }

    /** Moves whatever can be moved without blocking, unless another thread is doing just that. */
    public void pollAsCaller(long nowNanos) {
        callerPollNanos.lazySet(nowNanos);
        if (turn.tryEnter()) {
            try {
                timers.advanceTo(nowNanos);
                if (rest.get() == Rest.WATCHING) {
                    wakeNodeThread(); // Every arrival would wake it for nothing, which doubles a round trip.
                }
                work(timers.nowNanos() - selectNanos >= selectPeriodNanos());
            } finally {
                turn.leave();
            }
        }
    }

    /** Someone will wait without polling, so the selector needs a watcher now and not at the next tick. In the turn. */
    public void handBack() {
        if (poller.watcher() == null) {
            callerPollNanos.set(LONG_AGO);
            batchNanos = LONG_AGO;
            wakeNodeThread();
        }
    }

    public void start() {
        thread.start();
    }

    /** Has the engine run soon. Any thread may call this. */
    public void wake() {
        if (rest.get() != Rest.NAPPING) {
            wakeNodeThread();
        }
    }

    /** Ends the node's thread. Nothing may be left that a caller could wait for. */
    public void stop() {
        run(() -> {
            stopping = true;
            poller.wakeWatcher();
            wakeNodeThread();
        });
        Threads.join(thread);
    }

    void enter() {
        turn.enter();
        timers.advanceTo(nowNanos());
    }

    void leave() {
        turn.leave();
    }

    boolean canWatch() {
        return poller.watcher() == null && !stopping;
    }

    /** Sleeps in the selector as a caller, without the turn. {@code onWaking} runs before anything is dispatched. */
    void watch(long nanos, Runnable onWaking) {
        long sleepNanos = engine.arm() ? nanos : 0;
        poller.beginWatch();
        callerPollNanos.lazySet(timers.nowNanos());
        try {
            leave();
            poller.sleep(sleepNanos);
        } finally {
            enter();
            onWaking.run();
            poller.endWatch();
        }
        selectNanos = timers.nowNanos();
        callerPollNanos.lazySet(selectNanos);
        work(false);
    }

    void onCallerParked() {
        parkedCallers.incrementAndGet();
        handBack();
    }

    /** A platform thread will be back to wait again, and should then find the selector free. */
    void onCallerUnparked(boolean willPoll) {
        parkedCallers.decrementAndGet();
        if (willPoll) {
            callerPollNanos.lazySet(timers.nowNanos());
        }
    }

    /** How often a polling caller asks the selector, about the links that it does not poll itself. */
    private long selectPeriodNanos() {
        if (!engine.hasArmedLinks() && !poller.hasBlockedWriters()) {
            return TICK_NANOS;
        }
        return engine.isPollingCheaply() ? CHEAP_SELECT_PERIOD_NANOS : 0;
    }

    /** Arrivals come before timers: after a long pause of this process, it is not the peer that was silent. */
    private void work(boolean select) {
        engine.flush();
        if (select && canWatch()) {
            selectNanos = timers.nowNanos();
            poller.poll();
        }
        engine.poll();
        engine.runTimers();
    }

    private void beforeLeaving() {
        poller.finishReleases();
        engine.flush();
        Thread watcher = poller.watcher();
        // The watcher may be this very thread: the flush can take in a fabric's wake-up after the links were armed.
        if (watcher != null && engine.hasPolledLinks()) {
            poller.wakeWatcher();
        }
        Rest now = rest.get();
        if ((now == Rest.PARKED && watcher == null)
                || ((now == Rest.PARKED || now == Rest.WATCHING) && timers.nextDeadlineNanos() < restUntilNanos)) {
            wakeNodeThread();
        }
    }

    private void wakeNodeThread() {
        if (rest.get() != Rest.AWAKE) {
            if (rest.getAndSet(Rest.AWAKE) == Rest.WATCHING) {
                poller.wakeUp();
            } else {
                LockSupport.unpark(thread);
            }
        }
    }

    private void runNodeThread() {
        while (!stopping) {
            try {
                Thread.interrupted(); // The flag would turn every sleep into a spin.
                if (!restWhileCallersWork()) {
                    takeTurnAndRest();
                }
            } catch (RuntimeException | Error error) {
                engine.host().onInternalError(error);
                LockSupport.parkNanos(100 * TICK_NANOS);
            }
        }
        run(() -> {
            if (poller.watcher() == thread) {
                poller.endWatch();
            }
        });
    }

    /** Stays away from the turn while callers are doing everything anyway: queueing for it would slow them down. */
    private boolean restWhileCallersWork() {
        boolean streaming = nowNanos() - batchNanos < TICK_NANOS / 2;
        if (poller.watcher() == thread || !(streaming || callersPolledWithin(graceNanos() / 4))) {
            return false;
        }
        rest.set(streaming ? Rest.NAPPING : Rest.TICKING);
        // Looked at after the announcement, so that whoever changes one of them either sees it or is seen.
        boolean resting = !stopping && callerPollNanos.get() != LONG_AGO && (streaming || !engine.hasSignals());
        if (resting) {
            LockSupport.parkNanos(graceNanos());
        }
        rest.set(Rest.AWAKE);
        return resting;
    }

    private void takeTurnAndRest() {
        long restNanos;
        enter();
        try {
            restNanos = workAndPlanRest();
        } finally {
            leave();
        }
        if (poller.watcher() == thread) {
            poller.sleep(restNanos);
        } else if (rest.get() != Rest.AWAKE) { // Leaving may have napped on a lock, and so used up the unpark.
            LockSupport.parkNanos(restNanos);
        }
        rest.set(Rest.AWAKE);
    }

    private long workAndPlanRest() {
        boolean watched = poller.watcher() == thread;
        if (watched) {
            poller.endWatch();
        }
        boolean burst = engine.hasSignals();
        if (burst) {
            flushBurst();
        }
        work(!watched);
        engine.flush();
        long untilTimerNanos = timers.nextDeadlineNanos() - timers.nowNanos();
        if (stopping) {
            return 0;
        } else if (burst) {
            return plan(Rest.NAPPING, parkedCallers.get() > 0 ? BurstDetector.NAP_NANOS : pace.napNanos());
        } else if (callersPolledWithin(graceNanos())) {
            return plan(Rest.TICKING, Math.min(graceNanos(), untilTimerNanos));
        } else if (poller.watcher() != null) {
            return plan(Rest.PARKED, untilTimerNanos);
        }
        boolean armed = engine.arm();
        poller.beginWatch();
        return plan(Rest.WATCHING, armed ? untilTimerNanos : 0);
    }

    private void flushBurst() {
        Counters counters = engine.counters();
        long startNanos = timers.nowNanos();
        long datagramsBefore = counters.get(Counter.DATAGRAMS_SENT);
        long bytesBefore = counters.get(Counter.BYTES_SENT);
        pace.onSend(startNanos);
        engine.flush();
        pace.onFlushed(
                startNanos,
                nowNanos(),
                counters.get(Counter.DATAGRAMS_SENT) - datagramsBefore,
                counters.get(Counter.BYTES_SENT) - bytesBefore);
    }

    private long plan(Rest next, long nanos) {
        restUntilNanos = timers.nowNanos() + nanos;
        rest.set(next);
        return nanos;
    }

    /** How long the selector may go unwatched after a caller's last poll. Those who are parked depend on it. */
    private long graceNanos() {
        return parkedCallers.get() > 0 ? BurstDetector.NAP_NANOS : TICK_NANOS;
    }

    private boolean callersPolledWithin(long nanos) {
        return nowNanos() - callerPollNanos.get() < nanos;
    }
}
