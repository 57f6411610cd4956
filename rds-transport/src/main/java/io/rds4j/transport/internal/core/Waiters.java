package io.rds4j.transport.internal.core;

import java.util.ArrayDeque;

/**
 * Those who want to hear, once, that something has changed. They register in the same turn in which they saw that it
 * had not, so no wake-up can fall between the two.
 */
public final class Waiters {
    private final ArrayDeque<Runnable> wakers = new ArrayDeque<>(2);

    /** Adds a waker, which must be quick. It may add itself again. */
    public void add(Runnable waker) {
        wakers.add(waker);
    }

    public void remove(Runnable waker) {
        wakers.remove(waker);
    }

    boolean isEmpty() {
        return wakers.isEmpty();
    }

    public void wakeAll() {
        for (int left = wakers.size(); left > 0; left--) {
            wakers.remove().run();
        }
    }
}
