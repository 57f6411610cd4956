package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.queue.Waiters;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Something that an application thread may wait for. */
public interface Awaited {
    /** Whether the wait is over. Called in the engine, and by a caller that spins or if it does not need the engine. */
    boolean isReady();

    /** Where to register for the next change. */
    Waiters waiters();

    /** Whether to look and register in the engine. If not, a caller can sleep and wake without the engine's lock. */
    default boolean needsEngine() {
        return true;
    }

    /** A wait that is not on a hot path. */
    static Awaited of(BooleanSupplier ready, Supplier<Waiters> waiters) {
        return new Awaited() {
            @Override
            public boolean isReady() {
                return ready.getAsBoolean();
            }

            @Override
            public Waiters waiters() {
                return waiters.get();
            }
        };
    }
}
