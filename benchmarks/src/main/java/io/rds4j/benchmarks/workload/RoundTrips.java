package io.rds4j.benchmarks.workload;

import java.io.IOException;
import java.util.Map;

/** Request and response, one at a time. */
public record RoundTrips() implements Workload {
    @Override
    public Map<Figure, Double> send(Traffic traffic, long roundNanos) throws IOException {
        long nowNanos = System.nanoTime();
        for (long endNanos = nowNanos + roundNanos; nowNanos - endNanos < 0; ) {
            long sentNanos = nowNanos;
            sendThenReceive(traffic);
            nowNanos = System.nanoTime();
            traffic.delayNanos.recordValue(nowNanos - sentNanos);
        }
        traffic.finish(Lane.UNTIMED);
        return Figure.percentiles(traffic.delayNanos);
    }

    @Override
    public Map<Figure, Double> receive(Traffic traffic) throws IOException {
        traffic.receiveNext(0);
        while (!traffic.arrivals.roundEnded()) {
            sendThenReceive(traffic);
        }
        traffic.answerLast();
        return Map.of();
    }

    private static void sendThenReceive(Traffic traffic) throws IOException {
        traffic.lanes[0].send(Lane.UNTIMED);
        traffic.endpoint.flush();
        traffic.receiveNext(0);
    }
}
