package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.queue.ReceiveQueue;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.queue.Waiters;
import io.rds4j.transport.internal.runtime.Awaited;
import io.rds4j.transport.internal.runtime.EngineRunner;
import io.rds4j.transport.internal.runtime.Workers;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Tells those who want to read a socket that they can. Of the threads that wait, a delivery wakes one, and each passes
 * on what it leaves behind. Thread-safe.
 */
final class Readiness implements Awaited {
    private final BoundSocket socket;
    private final ReceiveQueue inbox;
    private final EngineRunner runner;
    private final Waiters readers = new Waiters();
    private final Waiters futures = new Waiters();

    private final AtomicBoolean armed = new AtomicBoolean();
    private final Signal listenerDue;
    private volatile @Nullable Runnable listener;

    Readiness(BoundSocket socket, ReceiveQueue inbox, EngineRunner runner) {
        this.socket = socket;
        this.inbox = inbox;
        this.runner = runner;
        listenerDue = runner.newSignalAfterUnlock(this::tellListener);
        inbox.onChange(this::onChange);
    }

    @Override
    public boolean isReady() {
        return inbox.isReadable() || hasNewsForAll();
    }

    @Override
    public Waiters waiters() {
        return readers;
    }

    @Override
    public boolean needsEngine() {
        return false;
    }

    /** The same condition for futures, which take no datagram and so must all hear of it. */
    Awaited forFutures() {
        return Awaited.of(this::isReady, () -> futures);
    }

    /** A reader has taken what it wanted, or has given up. */
    void passOn() {
        if (!readers.isEmpty() && inbox.isReadable()) {
            readers.wakeOne();
        }
    }

    void setListener(@Nullable Runnable newListener) {
        listener = newListener;
        if (newListener == null) {
            disarm();
        }
        armListener();
    }

    void armListener() {
        if (listener == null) {
            return;
        } else if (!armed.get() && isReady()) {
            tellListener();
            return;
        }
        runner.beginUnattendedWait();
        if (!armed.compareAndSet(false, true)) {
            runner.endUnattendedWait();
        }
        if (isReady() && disarm()) {
            tellListener();
        }
    }

    /** In the engine. */
    private void onChange() {

        if (hasNewsForAll()) {
            readers.wakeAll();
        } else if (!runner.isPollingFor(this)) {
            readers.wakeOne();
        }
        futures.wakeAll();
        if (disarm()) {
            listenerDue.raise();
        }
    }

    private boolean hasNewsForAll() {
        return socket.isClosed() || socket.hasPendingError() || socket.isInputShutDown();
    }

    private boolean disarm() {
        boolean wasArmed = armed.get() && armed.compareAndSet(true, false);
        if (wasArmed) {
            runner.endUnattendedWait();
        }
        return wasArmed;
    }

    private void tellListener() {
        Runnable told = listener;
        if (told != null) {
            Workers.runContained(told);
        }
    }
}
