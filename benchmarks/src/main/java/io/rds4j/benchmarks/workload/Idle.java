package io.rds4j.benchmarks.workload;

import java.io.IOException;
import java.util.Map;
import java.util.function.LongSupplier;

/** An open link with nothing on it: the sender sleeps, and the receiver waits in its receive call. */
public record Idle() implements Workload {
    @Override
    public Map<Figure, Double> send(Traffic traffic, long roundNanos) throws IOException {
        LongSupplier cpuNanos = Meters.startThreadCpuNanos();
        long startNanos = System.nanoTime();
        Traffic.sleepUntil(startNanos + roundNanos);
        traffic.finish(Lane.UNTIMED);
        return cpuSince(cpuNanos, startNanos);
    }

    @Override
    public Map<Figure, Double> receive(Traffic traffic) throws IOException {
        LongSupplier cpuNanos = Meters.startThreadCpuNanos();
        long startNanos = System.nanoTime();
        traffic.receiveAll(traffic.arrivals);
        return cpuSince(cpuNanos, startNanos);
    }

    @Override
    public Workload warmUp() {
        return new RoundTrips();
    }

    private static Map<Figure, Double> cpuSince(LongSupplier cpuNanos, long startNanos) {
        long usedNanos = cpuNanos.getAsLong();
        return Map.of(Figure.IDLE_CPU, 100.0 * usedNanos / (System.nanoTime() - startNanos));
    }
}
