package io.rds4j.benchmarks.workload;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.Map;

/** A scenario that is written once against an endpoint, and so runs on every contender that has one. */
public interface Workload extends Scenario {
    Map<Figure, Double> send(Traffic traffic, long roundNanos) throws IOException;

    Map<Figure, Double> receive(Traffic traffic) throws IOException;

    /** What to run first, if this workload is too gentle to get its code compiled. */
    default Workload warmUp() {
        return this;
    }

    /** Weighing forces a collection, after which the heap is no longer the size that the JVM chose by default. */
    default boolean weighsSender() {
        return false;
    }

    @Override
    default Player open(Seat seat) throws IOException, GeneralSecurityException {
        return new Traffic(this, seat);
    }
}
