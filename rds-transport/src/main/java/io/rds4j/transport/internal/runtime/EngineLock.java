package io.rds4j.transport.internal.runtime;

import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The right to run the engine, and so to transmit. Whoever holds it finishes the work of those who found it taken, so
 * a sender never has to wait for it.
 */
final class EngineLock {
    private final ReentrantLock lock = new ReentrantLock();
    private final Runnable beforeLeaving;
    private volatile boolean delegated;

    EngineLock(Runnable beforeLeaving) {
        this.beforeLeaving = beforeLeaving;
    }

    /** Succeeds on a full heap too, where a thread cannot queue. */
    void enter() {
        try {
            lock.lock();
        } catch (OutOfMemoryError shortage) {
            while (!lock.tryLock()) {
                LockSupport.parkNanos(BurstDetector.NAP_NANOS);
            }
        }
    }

    boolean isHeld() {
        return lock.isHeldByCurrentThread();
    }

    boolean tryEnter() {
        return lock.tryLock();
    }

    /** Enters, or else returns false and makes sure that the closing work starts once more after this call began. */
    boolean enterOrDelegate() {
        if (lock.tryLock()) {
            return true;
        }
        delegated = true;
        return lock.tryLock(); // The holder may have looked at the flag for the last time before we set it.
    }

    void leave() {
        do {
            try {
                if (delegated) {
                    delegated = false;
                }
                beforeLeaving.run();
            } finally {
                lock.unlock();
            }
        } while (delegated && lock.tryLock());
    }
}
