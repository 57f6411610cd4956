package io.rds4j.transport.internal.runtime;

import java.lang.ref.SoftReference;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Warns of a full heap before anyone is refused memory: the JVM clears soft references first. Work that is under way
 * then has the reserve's bytes to finish with, and no new work starts until the reserve can be had again.
 */
public final class HeapReserve {
    /** How long work that met a shortage waits before it looks again. */
    static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private static final int BYTES = 256 * 1024;

    /** Each allocation that fails costs the process a full collection. */
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private static volatile SoftReference<byte[]> reserve = new SoftReference<>(null);
    private static volatile long nextAttemptNanos = System.nanoTime();

    private HeapReserve() {}

    /** Has a worker sit out a shortage that it has just met. */
    public static void awaitRecovery() {
        do {
            Thread.interrupted(); // It would turn the wait into a spin.
            LockSupport.parkNanos(RETRY_NANOS);
        } while (!isAvailable());
    }

    static boolean isAvailable() {
        return !reserve.refersTo(null) || (System.nanoTime() - nextAttemptNanos >= 0 && tryRestore());
    }

    /** Throws {@link OutOfMemoryError} now, rather than halfway through what follows. */
    static void require() {
        if (reserve.refersTo(null)) {
            reserve = new SoftReference<>(new byte[BYTES]);
        }
    }

    private static boolean tryRestore() {
        try {
            require();
            return true;
        } catch (OutOfMemoryError stillFull) {
            nextAttemptNanos = System.nanoTime() + PAUSE_NANOS;
            return false;
        }
    }
}
