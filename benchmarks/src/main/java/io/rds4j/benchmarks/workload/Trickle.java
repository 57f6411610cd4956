package io.rds4j.benchmarks.workload;

import java.io.IOException;
import java.util.Map;

/** A steady rate from a sender that sleeps. Each datagram is timed from its send, since a sleep ends late. */
public record Trickle(int perSecond) implements OneWay {
    @Override
    public Map<Figure, Double> send(Traffic traffic, long roundNanos) throws IOException {
        long gapNanos = 1_000_000_000L / perSecond;
        long dueNanos = System.nanoTime();
        for (long left = roundNanos / gapNanos; left > 0; left--) {
            traffic.lanes[0].send(System.nanoTime());
            traffic.endpoint.flush();
            dueNanos += gapNanos;
            Traffic.sleepUntil(dueNanos);
        }
        traffic.finish(Lane.UNTIMED);
        return Map.of();
    }
}
