package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.queue.Waiters;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Makes application threads wait. A platform thread polls the links itself, then sleeps in the selector if nobody else
 * does, so that the kernel wakes the very thread that wants the datagram. The others, and virtual threads, park.
 */
public final class CallerWait {
    /** How long a spin keeps its core before it starts to offer it to others. */
    private static final long BUSY_NANOS = 5_000;

    /** A yield that lasts this long has gone to a thread that wants the core for a whole time slice. */
    private static final long CROWDED_YIELD_NANOS = 500_000;

    private static final int CROWDED_PAUSE_FACTOR = 20;
    private static final long MAX_CROWDED_PAUSE_NANOS = 100_000_000;

    /**
     * About how many waits get the way of a datagram compiled. Until then even a busy poller sleeps on a crowded core:
     * beside the compilers each round trip would take milliseconds, and it would never get that far.
     */
    private static final int WARM_UP_WAITS = 30_000;

    /** How a wait ended. After an interrupt the thread's flag is still set. */
    public enum Outcome {
        READY,
        TIMED_OUT,
        INTERRUPTED
    }

    private final EngineRunner runner;
    private final Engine engine;
    private final boolean busyPoll;

    /** On a crowded core each yield costs milliseconds, whereas a sleeper that is woken gets the core at once. */
    private volatile long crowdedUntilNanos;

    /** Races on it are harmless. */
    private int warmUpWaitsLeft = WARM_UP_WAITS;

    public CallerWait(EngineRunner runner, Engine engine, boolean busyPoll) {
        this.runner = runner;
        this.engine = engine;
        this.busyPoll = busyPoll;
    }

    /** Waits as a socket does: an interrupt ends the wait of a virtual thread only. The timeout may be "never". */
    public Outcome awaitTraffic(Awaited awaited, long timeoutNanos, SpinPolicy spins) {
        long startNanos = runner.nowNanos();
        long deadlineNanos = deadline(startNanos, timeoutNanos);
        boolean wanted = busyPoll || (spins.paysToSpin() && !runner.hasWokenCallers());
        if (warmUpWaitsLeft > 0) {
            warmUpWaitsLeft--;
        }
        if (wanted && !shouldMakeWay(startNanos) && runner.mayEnter()) {
            long untilNanos = busyPoll ? deadlineNanos : Math.min(deadlineNanos, startNanos + SpinPolicy.SPIN_NANOS);
            boolean paid = spin(awaited, startNanos, untilNanos);
            spins.onSpinEnded(paid);
            if (paid) {
                return Outcome.READY;
            }
        }
        Outcome outcome = sleep(awaited, deadlineNanos, Threads.isVirtual());
        spins.onSlept(runner.nowNanos() - startNanos);
        return outcome;
    }

    /** Waits without spinning. */
    public Outcome await(Awaited awaited, long timeoutNanos, boolean interruptible) {
        return sleep(awaited, deadline(runner.nowNanos(), timeoutNanos), interruptible);
    }

    private boolean spin(Awaited awaited, long startNanos, long untilNanos) {
        for (long nowNanos = startNanos;
                nowNanos < untilNanos && !shouldMakeWay(nowNanos);
                nowNanos = runner.nowNanos()) {
            runner.poll(nowNanos, awaited);
            if (awaited.isReady()) {
                return true;
            }
            if (nowNanos - startNanos > BUSY_NANOS && nowNanos >= crowdedUntilNanos) {
                offerCore();
            }
        }
        return false;
    }

    private boolean shouldMakeWay(long nowNanos) {
        return nowNanos < crowdedUntilNanos && (!busyPoll || warmUpWaitsLeft > 0);
    }

    @SuppressWarnings("ThreadPriorityCheck") // Without the yield, a peer on our core waits until we give up.
    private void offerCore() {
        long beforeNanos = runner.nowNanos();
        Thread.yield();
        long afterNanos = runner.nowNanos();
        long lostNanos = afterNanos - beforeNanos;
        if (lostNanos > CROWDED_YIELD_NANOS) {
            crowdedUntilNanos = afterNanos + Math.min(CROWDED_PAUSE_FACTOR * lostNanos, MAX_CROWDED_PAUSE_NANOS);
        }
    }

    private Outcome sleep(Awaited awaited, long deadlineNanos, boolean interruptible) {
        StackRoom.require();
        boolean interrupted = false;
        try {
            while (true) {
                interrupted |= Thread.interrupted(); // Neither a selector nor a park sleeps while it is set.
                long leftNanos = interrupted && interruptible ? 0 : deadlineNanos - runner.nowNanos();
                if (lookOrSleep(awaited, leftNanos)) {
                    return Outcome.READY;
                } else if (leftNanos <= 0) {
                    return interrupted && interruptible ? Outcome.INTERRUPTED : Outcome.TIMED_OUT;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Returns true if the wait is known to be over. */
    private boolean lookOrSleep(Awaited awaited, long nanos) {
        if (!awaited.needsEngine() && awaited.isReady()) {
            return true;
        } else if (nanos <= 0) {
            return awaited.needsEngine() && runner.call(awaited::isReady);
        } else if (!HeapReserve.isAvailable()) {
            LockSupport.parkNanos(Math.min(nanos, HeapReserve.RETRY_NANOS));
            return false;
        }
        if (!runner.hasWokenCallers() && runner.canWatch() && runner.mayEnter()) {
            runner.enter();
            try {
                if (runner.tryWatch(awaited, nanos)) {
                    return awaited.isReady();
                }
            } finally {
                runner.leave();
            }
        }
        return new Sleeper(awaited).lookOrPark(nanos);
    }

    private static long deadline(long nowNanos, long timeoutNanos) {
        return timeoutNanos >= Timers.NEVER - nowNanos ? Timers.NEVER : nowNanos + timeoutNanos;
    }

    /** One thread's park. As a {@code Runnable} it is the waker, which any thread may run. */
    private final class Sleeper implements Runnable {
        private final Thread thread = Thread.currentThread();
        private final boolean platform = !Threads.isVirtual();
        private final Signal unparkLater = runner.newWakeUp(this::unpark);
        private final AtomicBoolean ended = new AtomicBoolean();
        private final Awaited awaited;
        private @Nullable Waiters waiters;

        Sleeper(Awaited awaited) {
            this.awaited = awaited;
        }

        boolean lookOrPark(long nanos) {
            boolean ready = awaited.needsEngine() ? runner.call(this::enlist) : enlist();
            if (!ready) {
                if (engine.hasSignals() && !runner.hasWokenCallers()) {
                    runner.flushAsCaller(); // The end of this caller's burst.
                }
                runner.beginUnattendedWait();
                if (!ended.get()) { // It may have napped on a lock since, and so used up the unpark.
                    LockSupport.parkNanos(this, nanos);
                }
                runner.endUnattendedWait();
            }
            if (ended.compareAndSet(false, true)) {
                if (waiters != null) {
                    waiters.remove(this);
                }
            } else if (platform) {
                runner.onCallerResumed();
            }
            return ready;
        }

        @Override
        public void run() {
            if (platform) {
                runner.onCallerWoken(); // First, since the thread may resume by itself at any moment.
            }
            if (!ended.compareAndSet(false, true)) {
                if (platform) {
                    runner.onCallerResumed();
                }
            } else if (runner.isInEngine()) {
                unparkLater.raise();
            } else {
                unpark();
            }
        }

        /** A platform reader goes first: it needs no carrier, and the latest has the warmest cache. */
        private boolean enlist() {
            if (awaited.needsEngine() && awaited.isReady()) {
                return true;
            }
            waiters = awaited.waiters();
            waiters.add(this, platform && !awaited.needsEngine());
            return !awaited.needsEngine() && awaited.isReady();
        }

        private void unpark() {
            try {
                LockSupport.unpark(thread);
            } catch (OutOfMemoryError cannotScheduleVirtualThread) {
                // The thread's state is now the JDK's to repair: a second unpark would be ignored.
            }
        }
    }
}
