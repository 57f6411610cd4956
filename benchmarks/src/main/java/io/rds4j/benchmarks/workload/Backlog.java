package io.rds4j.benchmarks.workload;

import java.io.IOException;
import java.util.Map;

/** Again and again, a backlog piles up on route 0, and the receiver starts to read it when told so on route 1. */
public record Backlog(int datagrams) implements Workload {
    @Override
    public Map<Figure, Double> send(Traffic traffic, long roundNanos) throws IOException {
        // The first backlog is weighed and the others are timed.
        pileUp(traffic);
        double heldMebibytes = traffic.heldMebibytes();
        drain(traffic);
        long startNanos = System.nanoTime();
        long sent = 0;
        for (; System.nanoTime() - startNanos < roundNanos; sent += datagrams) {
            pileUp(traffic);
            drain(traffic);
        }
        double nanosEach = (System.nanoTime() - startNanos) / (double) sent;
        traffic.finish(Lane.UNTIMED);
        return Map.of(Figure.TIME_PER_DATAGRAM, nanosEach, Figure.MEMORY, heldMebibytes);
    }

    @Override
    public boolean weighsSender() {
        return true;
    }

    private void pileUp(Traffic traffic) throws IOException {
        for (int i = 0; i < datagrams; i++) {
            traffic.lanes[0].send(Lane.UNTIMED);
        }
    }

    private static void drain(Traffic traffic) throws IOException {
        traffic.lanes[1].send(Lane.UNTIMED);
        traffic.receiveNext(0);
    }

    @Override
    public Map<Figure, Double> receive(Traffic traffic) throws IOException {
        while (true) {
            traffic.receiveNext(1);
            for (int i = 0; i < datagrams; i++) {
                traffic.receiveNext(0);
                if (traffic.arrivals.roundEnded()) {
                    traffic.answerLast();
                    return Map.of();
                }
            }
            traffic.lanes[0].send(Lane.UNTIMED);
        }
    }
}
