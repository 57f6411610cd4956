package io.rds4j.benchmarks.scenario;

import io.rds4j.benchmarks.contender.Contender;
import io.rds4j.benchmarks.workload.Figure;
import io.rds4j.benchmarks.workload.Scenario;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Threads with a socket each call one server. The time per call is the round's, over the calls of all of them. */
public record Callers(int threads) implements Scenario {
    @Override
    public Player open(Seat seat) throws IOException {
        return !seat.sender()
                ? new EchoServer(seat)
                : new Player() {
                    private final List<Sockets.Caller> callers = new ArrayList<>();
                    private final ExecutorService pool = Executors.newFixedThreadPool(threads);

                    @Override
                    public void connect(String port) throws IOException {
                        while (callers.size() < threads) {
                            var socket = Sockets.open(seat.contender() == Contender.UDP);
                            callers.add(new Sockets.Caller(socket, seat.shape().bytes()).to(Sockets.loopback(port)));
                        }
                    }

                    @Override
                    public Map<Figure, Double> play(long roundNanos, boolean warmUp)
                            throws InterruptedException, ExecutionException {
                        long startNanos = System.nanoTime();
                        var tasks = new ArrayList<Callable<Long>>();
                        callers.forEach(caller -> tasks.add(() -> caller.callUntil(startNanos + roundNanos)));
                        double calls = 0;
                        for (Future<Long> task : pool.invokeAll(tasks)) {
                            calls += task.get();
                        }
                        return Map.of(
                                Figure.TIME_PER_CALL,
                                (System.nanoTime() - startNanos) / 1e3 / calls,
                                Figure.DATAGRAMS,
                                calls);
                    }
                };
    }
}
