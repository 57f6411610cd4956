package io.rds4j.transport.internal.buffer;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.locks.LockSupport;

/**
 * A lock for sections of a few nanoseconds that run once per datagram: one compare-and-set to enter, a plain store to
 * leave. It is neither reentrant nor fair, and its holder must not block.
 */
public final class SpinLock {
    private static final AtomicIntegerFieldUpdater<SpinLock> HELD =
            AtomicIntegerFieldUpdater.newUpdater(SpinLock.class, "held");
    private static final int SPINS = 8;
    private static final int YIELDS = 64;
    private static final long NAP_NANOS = 50_000;

    /** A second or so, far longer than a holder waits for a core. */
    private static final int VIRTUAL_THREAD_SPINS = 1 << 25;

    private volatile int held;

    public void lock() {
        if (!HELD.compareAndSet(this, 0, 1)) {
            contend();
        }
    }

    public void unlock() {
        HELD.lazySet(this, 0);
    }

    @SuppressWarnings("ThreadPriorityCheck") // The holder has most likely lost its core: offer it ours.
    private void contend() {
        // To yield or nap, a virtual thread leaves its carrier, and may get none again. Whatever it holds or
        // has half done would then wait too. Java 17 has no Thread.isVirtual, and nothing may be linked while a lock
        // is held.
        int spins = Thread.currentThread().getClass().getName().equals("java.lang.VirtualThread")
                ? VIRTUAL_THREAD_SPINS
                : SPINS;
        for (long attempt = 0; held != 0 || !HELD.compareAndSet(this, 0, 1); attempt++) {
            if (attempt < spins) {
                Thread.onSpinWait();
            } else if (attempt < spins + YIELDS) {
                Thread.yield();
            } else {
                LockSupport.parkNanos(NAP_NANOS);
            }
        }
    }
}
