package io.rds4j.benchmarks.workload;

import java.io.IOException;
import java.util.Map;

/** A burst, then silence. It is timed from its first send to its last arrival. */
public record Bursts(int datagrams) implements OneWay {
    private static final long SILENCE_NANOS = 2_000_000;

    @Override
    public Map<Figure, Double> send(Traffic traffic, long roundNanos) throws IOException {
        for (long endNanos = System.nanoTime() + roundNanos; System.nanoTime() - endNanos < 0; ) {
            long firstNanos = System.nanoTime();
            for (int i = 1; i <= datagrams; i++) {
                traffic.lanes[0].send(i == datagrams ? firstNanos : Lane.UNTIMED);
            }
            traffic.endpoint.flush();
            Traffic.sleepUntil(System.nanoTime() + SILENCE_NANOS);
        }
        traffic.finish(Lane.UNTIMED);
        return Map.of();
    }
}
