package io.rds4j.transport.internal.queue;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The signals that have been raised for one kind of thread. They are linked to each other, so none is lost to a full heap. */
public final class Signals {
    private final AtomicReference<@Nullable Signal> newest = new AtomicReference<>();

    /** What a throw has left of the last run, the oldest first. */
    private volatile @Nullable Signal leftOver;

    /** A signal that is not raised yet. If its action runs out of heap it is run again, so it must allocate first. */
    public Signal newSignal(Runnable action) {
        return new Signal(this, action);
    }

    public boolean isEmpty() {
        return newest.get() == null && leftOver == null;
    }

    /**
     * Runs those raised so far, the oldest first. Later ones wait for the next call, so that a sender who keeps pace
     * cannot keep us here. Calls may overlap only if no action throws.
     */
    public void run() {
        if (!isEmpty()) {
            runRaised();
        }
    }

    private void runRaised() {
        Signal interrupted = leftOver;
        if (interrupted != null) {
            leftOver = null;
            runFrom(interrupted);
        }
        if (newest.get() != null) {
            runFrom(reverse(newest.getAndSet(null)));
        }
    }

    void add(Signal signal) {
        do {
            signal.next = newest.get();
        } while (!newest.compareAndSet(signal.next, signal));
    }

    private void runFrom(@Nullable Signal first) {
        Signal rest = first;
        try {
            while (rest != null) {
                Signal signal = rest;
                rest = signal.next;
                signal.next = null;
                signal.run();
            }
        } finally {
            if (rest != null) {
                leftOver = rest;
            }
        }
    }

    private static @Nullable Signal reverse(@Nullable Signal first) {
        Signal reversed = null;
        for (Signal signal = first; signal != null; ) {
            Signal rest = signal.next;
            signal.next = reversed;
            reversed = signal;
            signal = rest;
        }
        return reversed;
    }
}
