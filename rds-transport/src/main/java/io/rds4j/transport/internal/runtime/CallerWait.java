package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.queue.Waiters;
import java.util.ArrayDeque;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Makes application threads wait. A platform thread polls the links itself, then sleeps in the selector if nobody else
 * does, so that the kernel wakes the very thread that wants the datagram. The others, and virtual threads, park.
 */
public final class CallerWait {
    /** How long a spin keeps its core before it starts to offer it to others. */
    private static final long BUSY_NANOS = 3_000;

    /** A yield that lasts this long has gone to a thread that wants the core for a whole time slice. */
    private static final long CROWDED_YIELD_NANOS = 500_000;

    private static final int CROWDED_PAUSE_FACTOR = 20;
    private static final long MAX_CROWDED_PAUSE_NANOS = 100_000_000;

    /** How a wait ended. After an interrupt the thread's flag is still set. */
    public enum Outcome {
        READY,
        TIMED_OUT,
        INTERRUPTED
    }

    private final EngineRunner loop;
    private final Engine engine;
    private final Poller poller;
    private final boolean busyPoll;
    private final ArrayDeque<Sleeper> spareSleepers = new ArrayDeque<>();

    /** On a crowded core each yield costs milliseconds, whereas a sleeper that is woken gets the core at once. */
    private volatile long crowdedUntilNanos;

    public CallerWait(EngineRunner loop, Engine engine, Poller poller, boolean busyPoll) {
        this.loop = loop;
        this.engine = engine;
        this.poller = poller;
        this.busyPoll = busyPoll;
    }

    /** Waits as a socket does: an interrupt ends the wait of a virtual thread only. The timeout may be "never". */
    public Outcome awaitTraffic(Awaited awaited, long timeoutNanos, SpinPolicy patience) {
        long startNanos = loop.nowNanos();
        long deadlineNanos = deadline(startNanos, timeoutNanos);
        boolean virtual = Threads.isVirtual();
        if (!virtual && (busyPoll || (patience.paysToSpin() && startNanos >= crowdedUntilNanos))) {
            long untilNanos = busyPoll ? deadlineNanos : Math.min(deadlineNanos, startNanos + SpinPolicy.SPIN_NANOS);
            boolean paid = spin(awaited, startNanos, untilNanos);
            patience.onSpinEnded(paid);
            if (paid) {
                return Outcome.READY;
            }
        }
        Outcome outcome = sleep(awaited, deadlineNanos, virtual);
        patience.onSlept(loop.nowNanos() - startNanos);
        return outcome;
    }

    /** Waits without spinning. */
    public Outcome await(Awaited awaited, long timeoutNanos, boolean interruptible) {
        return sleep(awaited, deadline(loop.nowNanos(), timeoutNanos), interruptible);
    }

    private boolean spin(Awaited awaited, long startNanos, long untilNanos) {
        for (long nowNanos = startNanos; nowNanos < untilNanos; nowNanos = loop.nowNanos()) {
            loop.pollAsCaller(nowNanos);
            if (awaited.isReady()) {
                return true;
            }
            if (nowNanos - startNanos > BUSY_NANOS && nowNanos >= crowdedUntilNanos) {
                offerCore();
            }
        }
        return false;
    }

    @SuppressWarnings("ThreadPriorityCheck") // Without the yield, a peer on our core waits until we give up.
    private void offerCore() {
        long beforeNanos = loop.nowNanos();
        Thread.yield();
        long afterNanos = loop.nowNanos();
        long lostNanos = afterNanos - beforeNanos;
        if (lostNanos > CROWDED_YIELD_NANOS) {
            crowdedUntilNanos = afterNanos + Math.min(CROWDED_PAUSE_FACTOR * lostNanos, MAX_CROWDED_PAUSE_NANOS);
        }
    }

    private Outcome sleep(Awaited awaited, long deadlineNanos, boolean interruptible) {
        boolean interrupted = false;
        loop.enter();
        Sleeper sleeper = spareSleepers.isEmpty() ? new Sleeper() : spareSleepers.removeLast();
        try {
            while (true) {
                engine.flush();
                if (awaited.isReady()) {
                    return Outcome.READY;
                }
                interrupted |= Thread.interrupted(); // Neither a selector nor a park sleeps while it is set.
                long leftNanos = deadlineNanos - engine.timers().nowNanos();
                if (interrupted && interruptible) {
                    return Outcome.INTERRUPTED;
                } else if (leftNanos <= 0) {
                    return Outcome.TIMED_OUT;
                }
                sleeper.sleep(awaited.waiters(), leftNanos);
            }
        } finally {
            spareSleepers.add(sleeper);
            loop.leave();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static long deadline(long nowNanos, long timeoutNanos) {
        return timeoutNanos >= Timers.NEVER - nowNanos ? Timers.NEVER : nowNanos + timeoutNanos;
    }

    /** One thread's sleep. All of it but the sleep itself happens in the turn, so no wake-up is missed. */
    private final class Sleeper {
        private final Runnable waker = this::wake;
        private final Runnable withdrawal = this::withdraw;
        private @Nullable Thread thread;
        private volatile @Nullable Waiters registeredWith;
        private boolean parked;
        private boolean virtual;

        void sleep(Waiters waiters, long nanos) {
            thread = Thread.currentThread();
            virtual = Threads.isVirtual();
            parked = virtual || !loop.canWatch();
            registeredWith = waiters;
            waiters.add(waker);
            if (!parked) {
                loop.watch(nanos, withdrawal);
                return;
            }
            loop.onCallerParked();
            try {
                loop.leave();
                if (registeredWith != null) { // Leaving may have napped on a lock, and so used up the unpark.
                    LockSupport.parkNanos(this, nanos);
                }
            } finally {
                loop.enter();
                withdraw();
            }
        }

        private void wake() {
            Thread sleeping = thread;
            end();
            if (parked) {
                LockSupport.unpark(sleeping);
            } else {
                poller.wakeWatcher();
            }
        }

        private void withdraw() {
            Waiters waiters = registeredWith;
            if (waiters != null) {
                waiters.remove(waker);
                end();
            }
        }

        private void end() {
            registeredWith = null;
            thread = null;
            if (parked) {
                loop.onCallerUnparked(!virtual);
            }
        }
    }
}
