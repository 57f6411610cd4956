package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.queue.Signals;
import io.rds4j.transport.internal.queue.Waiters;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one way into the engine. Callers run it themselves when they can, since a hand-over between threads costs as much
 * as the network. The {@link NodeThread} covers for them, and works for those who may not enter: a virtual thread could
 * lose its carrier while it holds the lock, and a caller short of stack could overflow in the middle of an update.
 *
 * <p>Only {@link #run} and {@link #call} throw. What the engine throws in any other work is contained here.
 */
public final class EngineRunner {
    /** How many sends of a batch are told to {@link #onEarlyInBatch} after the first. */
    public static final int WATCHED_SENDS = BurstDetector.SHORT_BURST_SENDS;

    // What a pass does besides acting on signals and transmitting.
    static final int FLUSH = 0;
    static final int SELECT = 1;
    static final int POLL = 2;
    static final int ARM = 4;

    private static final long CHEAP_SELECT_PERIOD_NANOS = 20_000;

    private final long originNanos = System.nanoTime();
    private final Engine engine;
    private final Timers timers;
    private final Poller poller;
    private final Consumer<Throwable> onBroken;
    private final EngineLock lock = new EngineLock(this::beforeLeaving);
    private final BurstDetector bursts = new BurstDetector();
    private final NodeThread nodeThread;
    private final Signals wakeUps = new Signals();
    private final Signals listeners = new Signals();

    /** Platform threads that have been woken and have yet to get a core. */
    private final AtomicInteger wokenCallers = new AtomicInteger();

    private @Nullable Awaited pollingFor;
    private long selectNanos;

    /** {@code onBroken} hears, in the engine, of a throw that has left its state unknown. */
    public EngineRunner(Engine engine, Poller poller, String threadName, Consumer<Throwable> onBroken) {
        this.engine = engine;
        this.poller = poller;
        this.onBroken = onBroken;
        timers = engine.timers();
        nodeThread = new NodeThread(this, engine, poller, bursts, threadName);
    }

    public void start() {
        nodeThread.start();
    }

    /** Ends the node's thread. Nothing may be left that a caller could wait for. */
    public void stop() {
        nodeThread.stop();
    }

    /** The engine's clock. */
    public long nowNanos() {
        return System.nanoTime() - originNanos;
    }

    /** Whether the calling thread may touch the engine: it holds the lock, or is still building the node. */
    public boolean isEngineThread() {
        return lock.isHeld() || !nodeThread.hasStarted();
    }

    /** Whether the calling thread is the node's own. */
    public boolean isNodeThread() {
        return nodeThread.isCurrent();
    }

    /** Runs {@code action} in the engine, perhaps on another thread, and transmits whatever is ready afterwards. */
    public void run(Runnable action) {
        call(() -> {
            action.run();
            return true;
        });
    }

    /** Like {@link #run}, with a result. */
    public <T> T call(Supplier<T> action) {
        if (lock.isHeld()) {
            return action.get();
        }
        StackRoom.require();
        HeapReserve.require();
        if (nodeThread.isCurrent()) { // In a listener. It has nobody to send on an errand.
            StackRoom.requireForEngine();
        } else if (!mayEnter() && !nodeThread.hasEnded()) {
            Errand<T> errand = new Errand<>(action);
            engine.newSignal(errand).raise();
            nodeThread.wakeNow();
            if (nodeThread.hasEnded()) {
                enter();
                leave();
            }
            return errand.awaitResult();
        }
        enter();
        try {
            return action.get();
        } finally {
            leave();
        }
    }

    /** A datagram is among the first of its batch. A lone one leaves at once; in a burst the next is about to follow. */
    public void onEarlyInBatch(int datagramBytes, boolean flowIsBatching, boolean hasUnread) {
        long nowNanos = nowNanos();
        if (hasUnread && bursts.isAnsweringQuickly(nowNanos)) { // It writes once for all when it has read the last.
            bursts.onSend(nowNanos);
            nodeThread.lookInSoon();
        } else if (!bursts.shouldWrite(nowNanos, datagramBytes, flowIsBatching)) {
            bursts.onSend(nowNanos);
            wake();
        } else if (hasWokenCallers()) { // The last of them to run writes once for all.
            nodeThread.lookInSoon();
        } else {
            flush(nowNanos);
            bursts.onSend(nowNanos());
        }
    }

    /** A whole batch is waiting. The caller writes it, and collects the acks and credits for the next. */
    public void onBatchFull() {
        if (!mayEnter()) {
            nodeThread.wakeNow();
            return;
        }
        poll(nowNanos(), null);
        long endNanos = nowNanos();
        bursts.onSend(endNanos);
        nodeThread.onCallerWroteBatch(endNanos);
    }

    /** A caller has found nothing to receive, so its next send is a request or a reply, and not part of a burst. */
    public void expectLoneSend() {
        bursts.expectLoneSend();
    }

    /** Moves whatever can be moved without blocking, unless another thread is doing just that. */
    public void pollAsCaller(long nowNanos) {
        if (mayEnter()) {
            poll(nowNanos, null);
        } else {
            handBack();
        }
    }

    /** Transmits what is ready, or has another thread do so at once. */
    public void flushAsCaller() {
        flush(nowNanos());
    }

    private void flush(long nowNanos) {
        if (lock.isHeld()) {
            return; // Leaving does it.
        } else if (!mayEnter()) {
            nodeThread.wakeNow();
        } else if (lock.enterOrDelegate()) {
            timers.advanceTo(nowNanos);
            leave();
        }
    }

    /** The caller polls no more, so the selector needs a watcher now and not at the next tick. */
    public void handBack() {
        nodeThread.takeOver();
    }

    /** Until {@link #endUnattendedWait}, something waits for traffic without polling for it. */
    public void beginUnattendedWait() {
        nodeThread.countUnattended(1);
        if (hasWokenCallers()) {
            nodeThread.standBy();
        } else {
            handBack();
        }
    }

    public void endUnattendedWait() {
        nodeThread.countUnattended(-1);
    }

    /** In the engine: whether the thread that runs it does so to wait for {@code awaited}, and so needs no waking. */
    public boolean isPollingFor(Awaited awaited) {
        return pollingFor == awaited;
    }

    /** A signal that runs {@code action} in the engine. */
    public Signal newSignal(Runnable action) {
        return engine.newSignal(action);
    }

    /** A signal to raise in the engine. Its action runs once the lock is released, and must not throw. */
    public Signal newSignalAfterUnlock(Runnable action) {
        return listeners.newSignal(action);
    }

    /** Has the engine run soon. Any thread may call this. */
    public void wake() {
        nodeThread.wakeUnlessNapping();
    }

    boolean mayEnter() {
        return !Threads.isVirtual() && StackRoom.sufficesForEngine();
    }

    void enter() {
        lock.enter();
        timers.advanceTo(nowNanos());
    }

    void leave() {
        lock.leave();
        wakeUps.run();
        if (!listeners.isEmpty()) {
            if (poller.watcher() == Thread.currentThread()) {
                poller.wakeUp(); // A listener that closes a socket would wait for this very thread.
            } else {
                listeners.run();
            }
        }
    }

    boolean hasListenersToRun() {
        return !listeners.isEmpty();
    }

    /** For a caller that {@link #mayEnter}. */
    void poll(long nowNanos, @Nullable Awaited awaited) {
        nodeThread.onCallerPolling(nowNanos);
        if (lock.tryEnter()) {
            timers.advanceTo(nowNanos);
            passFor(awaited, nowNanos - selectNanos >= selectPeriodNanos() ? SELECT | POLL : POLL);
            leave();
        }
    }

    boolean canWatch() {
        return poller.watcher() == null && !nodeThread.isStopping();
    }

    /** Sleeps in the selector as a caller, unless that is not possible just now. Called in the engine. */
    boolean tryWatch(Awaited awaited, long nanos) {
        if (!canWatch() || nodeThread.hasSetback()) {
            return false;
        }
        boolean armed = attempt(ARM);
        if (awaited.isReady()) {
            return true;
        }
        Waiters waiters = awaited.waiters();
        waiters.add(poller.waker(), !awaited.needsEngine());
        poller.beginWatch();
        nodeThread.noteCaller(timers.nowNanos());
        try {
            leave();
            sleepInSelector(armed ? nanos : 0);
        } finally {
            enter();
            waiters.remove(poller.waker());
            poller.endWatch();
        }
        selectNanos = timers.nowNanos();
        nodeThread.noteCaller(selectNanos);
        passFor(awaited, POLL);
        return true;
    }

    void sleepInSelector(long nanos) {
        try {
            poller.sleep(nanos);
        } catch (OutOfMemoryError shortage) {
            nodeThread.onSetback();
        }
    }

    /** Raised in the engine, it wakes a thread without making everyone wait for the system call. */
    Signal newWakeUp(Runnable unpark) {
        return wakeUps.newSignal(unpark);
    }

    boolean isInEngine() {
        return lock.isHeld();
    }

    boolean hasWokenCallers() {
        return wokenCallers.get() > 0;
    }

    /** It will be back to wait again, and should then find the selector free. */
    void onCallerWoken() {
        wokenCallers.incrementAndGet();
        nodeThread.noteCaller(nowNanos());
    }

    void onCallerResumed() {
        if (wokenCallers.decrementAndGet() == 0 && engine.hasSignals()) {
            flushAsCaller();
        }
    }

    /** Makes a pass, unless the heap is full. Returns true if it has armed every link. */
    boolean attempt(int steps) {
        try {
            if (HeapReserve.isAvailable()) {
                return pass(steps);
            }
        } catch (Throwable thrown) {
            contain(thrown);
        }
        nodeThread.onSetback();
        return false;
    }

    /** A shortage passes. An {@link InternalError} is how the JVM reports, late, that a mapped file was truncated. */
    void contain(Throwable thrown) {
        if (thrown instanceof OutOfMemoryError || thrown.getCause() instanceof OutOfMemoryError) {
            return;
        }
        try {
            if (thrown instanceof InternalError) {
                engine.host().onInternalError(thrown);
            } else {
                onBroken.accept(thrown);
            }
        } catch (OutOfMemoryError shortage) {
            // There is no memory to say it with.
        }
    }

    private void passFor(@Nullable Awaited awaited, int steps) {
        pollingFor = awaited;
        attempt(steps);
        pollingFor = null;
    }

    /** Arrivals come before timers: after a long pause of this process, it is not the peer that was silent. */
    private boolean pass(int steps) {
        poller.catchUp();
        engine.flush();
        if ((steps & SELECT) != 0 && canWatch()) {
            selectNanos = timers.nowNanos();
            poller.poll();
        }
        if ((steps & POLL) != 0) {
            engine.poll();
            engine.runTimers();
        }
        return (steps & ARM) != 0 && engine.arm();
    }

    /** How often a polling caller asks the selector, about the links that it does not poll itself. */
    private long selectPeriodNanos() {
        if (!engine.hasArmedLinks() && !poller.hasBlockedWriters()) {
            return NodeThread.TICK_NANOS;
        }
        return engine.isPollingCheaply() ? CHEAP_SELECT_PERIOD_NANOS : 0;
    }

    private void beforeLeaving() {
        attempt(FLUSH);
        // The watcher may be this very thread: the flush can take in a fabric's wake-up after the links were armed.
        if (engine.hasPolledLinks()) {
            poller.wakeWatcher();
        }
        nodeThread.wakeIfNeeded();
    }
}
