package io.rds4j.benchmarks.workload;

import java.io.IOException;
import java.util.Map;

/** A steady rate, each datagram timed from when it was due, so that a stall counts against all that it held up. */
public record Paced(int perSecond) implements OneWay {
    @Override
    public Map<Figure, Double> send(Traffic traffic, long roundNanos) throws IOException {
        long gapNanos = 1_000_000_000L / perSecond;
        long dueNanos = System.nanoTime();
        for (long left = roundNanos / gapNanos; left > 0; left--, dueNanos += gapNanos) {
            if (System.nanoTime() - dueNanos < 0) {
                traffic.endpoint.flush();
                // A sleep would be late by more than the delays that we measure.
                while (System.nanoTime() - dueNanos < 0) {
                    Thread.yield();
                }
            }
            traffic.lanes[0].send(dueNanos);
        }
        traffic.finish(Lane.UNTIMED);
        return Map.of();
    }

    @Override
    public Workload warmUp() {
        return new Paced(100_000);
    }
}
