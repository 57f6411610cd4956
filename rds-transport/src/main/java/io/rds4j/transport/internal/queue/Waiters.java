package io.rds4j.transport.internal.queue;

import io.rds4j.transport.internal.buffer.SpinLock;
import org.jspecify.annotations.Nullable;

/**
 * Those who want to hear, once, that something has changed. No wake-up is lost if a waiter looks again after it has
 * been added, or was added by the engine. Thread-safe.
 */
public final class Waiters {
    private final SpinLock lock = new SpinLock();
    private final Line<Runnable> wakers = new Line<>();
    private volatile int count;

    /** Adds a waker, which must be quick and allocate nothing. It may add itself again. */
    public void add(Runnable waker) {
        add(waker, false);
    }

    /** Like {@link #add(Runnable)}, and with {@code first} ahead of the others. */
    public void add(Runnable waker, boolean first) {
        lock.lock();
        try {
            if (first) {
                wakers.addFirst(waker);
            } else {
                wakers.add(waker);
            }
            count = wakers.size();
        } finally {
            lock.unlock();
        }
    }

    public void remove(Runnable waker) {
        if (isEmpty()) {
            return;
        }
        lock.lock();
        try {
            wakers.remove(waker);
            count = wakers.size();
        } finally {
            lock.unlock();
        }
    }

    public boolean isEmpty() {
        return count == 0;
    }

    /** Wakes the one that has waited longest. */
    public void wakeOne() {
        Runnable waker = isEmpty() ? null : take();
        if (waker != null) {
            waker.run();
        }
    }

    public void wakeAll() {
        for (int left = count; left > 0; left--) {
            wakeOne();
        }
    }

    private @Nullable Runnable take() {
        lock.lock();
        try {
            Runnable waker = wakers.poll();
            count = wakers.size();
            return waker;
        } finally {
            lock.unlock();
        }
    }
}
