package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.queue.Waiters;

/** Something that happens once, in the engine, and that application threads may wait for. */
public final class Latch implements Awaited {
    private final Waiters waiters = new Waiters();
    private volatile boolean open;

    /** In the engine. */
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

    @Override
    public boolean needsEngine() {
        return false;
    }
}
