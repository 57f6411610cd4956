package io.rds4j.benchmarks.workload;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** A stream, as fast as the contender takes it, timed from the first send to the last arrival. */
public record Flood(boolean weighsSender) implements Workload {
    private static final int BYTES_PER_CLOCK_READ = 64 << 10;
    /** Its threads outlive the round, or their allocations would go uncounted. */
    private static final Executor WRITERS = Executors.newFixedThreadPool(4);

    @Override
    public Map<Figure, Double> send(Traffic traffic, long roundNanos) throws IOException {
        long startNanos = System.nanoTime();
        if (traffic.shape.threads() == 1) {
            sendInTurn(traffic.lanes, traffic.shape.bytes(), startNanos + roundNanos);
        } else {
            var writers = new CompletableFuture<?>[traffic.lanes.length];
            Arrays.setAll(
                    writers,
                    lane -> CompletableFuture.runAsync(() -> write(traffic, lane, startNanos + roundNanos), WRITERS));
            traffic.endpoint.serveUntil(CompletableFuture.allOf(writers));
        }
        traffic.finish(startNanos);
        return weighsSender ? Map.of(Figure.MEMORY, traffic.heldMebibytes()) : Map.of();
    }

    private static void write(Traffic traffic, int lane, long endNanos) {
        traffic.lanes[lane] = traffic.lanes[lane].movedToThisThread();
        try {
            sendInTurn(new Lane[] {traffic.lanes[lane]}, traffic.shape.bytes(), endNanos);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void sendInTurn(Lane[] lanes, int bytes, long endNanos) throws IOException {
        int turns = Math.max(1, BYTES_PER_CLOCK_READ / (bytes * lanes.length));
        while (System.nanoTime() - endNanos < 0) {
            sendTurns(lanes, turns);
        }
    }

    private static void sendTurns(Lane[] lanes, int turns) throws IOException {
        for (int turn = 0; turn < turns; turn++) {
            for (Lane lane : lanes) {
                lane.send(Lane.UNTIMED);
            }
        }
    }

    @Override
    public Map<Figure, Double> receive(Traffic traffic) throws IOException {
        traffic.receiveAll(traffic.arrivals);
        double perNano = traffic.arrivals.received() / (double) (System.nanoTime() - traffic.arrivals.lastStampNanos());
        return Map.of(
                Figure.RATE, perNano * 1e3,
                Figure.BANDWIDTH, perNano * traffic.shape.bytes(),
                Figure.TIME_PER_DATAGRAM, 1 / perNano);
    }
}
