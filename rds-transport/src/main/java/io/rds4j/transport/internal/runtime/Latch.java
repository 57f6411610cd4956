package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.queue.Waiters;

/** Something that happens once, in the turn, and that application threads may wait for. */
public final class Latch implements Awaited {
    private final Waiters waiters = new Waiters();
    private volatile boolean open;

    /** In the turn. */
    public void open() {
        open = true;
        waiters.wakeAll();
    }

    @Override
    public boolean isReady() {
        return open;
    }

    @Override
    public Waiters waiters() {
        return waiters;
    }
}
