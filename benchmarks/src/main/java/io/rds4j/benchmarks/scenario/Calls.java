package io.rds4j.benchmarks.scenario;

import io.rds4j.benchmarks.contender.CallEndpoint;
import io.rds4j.benchmarks.workload.Figure;
import io.rds4j.benchmarks.workload.Scenario;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** Calls through a library. One at a time, a thread waits for each answer. With more, each answer starts the next call. */
public record Calls(int outstanding) implements Scenario {
    @Override
    public Player open(Seat seat) throws IOException {
        CallEndpoint endpoint = seat.contender().openForCalls();
        String port = seat.sender() ? "" : Integer.toString(endpoint.serve());
        return new Player() {
            private final List<Chain> chains = new ArrayList<>();

            @Override
            public String address() {
                return port;
            }

            @Override
            public void connect(String peerAddress) throws IOException {
                if (seat.sender()) {
                    CallEndpoint.Client client = endpoint.connect(Integer.parseInt(peerAddress));
                    for (int i = 0; i < outstanding; i++) {
                        chains.add(new Chain(client, i, seat.shape().bytes()));
                    }
                }
            }

            @Override
            public Map<Figure, Double> play(long roundNanos, boolean warmUp) {
                if (!seat.sender()) {
                    return Map.of();
                }
                return outstanding == 1 ? oneByOne(chains.get(0), roundNanos) : atOnce(chains, roundNanos);
            }
        };
    }

    private static Map<Figure, Double> oneByOne(Chain chain, long roundNanos) {
        var delayNanos = new Histogram(TimeUnit.MINUTES.toNanos(1), 3);
        long nowNanos = System.nanoTime();
        for (long endNanos = nowNanos + roundNanos; nowNanos - endNanos < 0; ) {
            long sentNanos = nowNanos;
            chain.check(chain.call().join());
            nowNanos = System.nanoTime();
            delayNanos.recordValue(nowNanos - sentNanos);
        }
        var figures = new EnumMap<>(Figure.percentiles(delayNanos));
        figures.put(Figure.DATAGRAMS, (double) delayNanos.getTotalCount());
        return figures;
    }

    private static Map<Figure, Double> atOnce(List<Chain> chains, long roundNanos) {
        long startNanos = System.nanoTime();
        var started = chains.stream()
                .map(chain -> chain.start(startNanos + roundNanos))
                .toList();
        double calls = started.stream().mapToDouble(CompletableFuture::join).sum();
        return Map.of(Figure.THOUSANDS, calls * 1e6 / (System.nanoTime() - startNanos), Figure.DATAGRAMS, calls);
    }

    /** Numbered calls, each after the answer to the one before. */
    private static final class Chain implements BiConsumer<ByteBuffer, @Nullable Throwable> {
        private final CallEndpoint.Client client;
        private final ByteBuffer request;
        private CompletableFuture<Long> done = new CompletableFuture<>();
        private long sequence;
        private long calls;
        private long endNanos;

        Chain(CallEndpoint.Client client, int number, int bytes) {
            this.client = client;
            request = ByteBuffer.allocate(bytes).putInt(Long.BYTES, number);
        }

        CompletableFuture<ByteBuffer> call() {
            return client.call(request.putLong(0, ++sequence).array());
        }

        void check(ByteBuffer answer) {
            if (!answer.equals(request)) {
                throw new IllegalStateException("call " + sequence + " got another's answer");
            }
        }

        /** Yields the number of calls. */
        CompletableFuture<Long> start(long endNanos) {
            this.endNanos = endNanos;
            calls = 0;
            done = new CompletableFuture<>();
            next();
            return done;
        }

        @SuppressWarnings("FutureReturnValueIgnored") // Every failure goes to done.
        private void next() {
            calls++;
            call().whenComplete(this);
        }

        @Override
        public void accept(ByteBuffer answer, @Nullable Throwable failure) {
            try {
                if (failure != null) {
                    throw new IllegalStateException(failure);
                }
                check(answer);
                if (System.nanoTime() - endNanos < 0) {
                    next();
                } else {
                    done.complete(calls);
                }
            } catch (RuntimeException e) {
                done.completeExceptionally(e);
            }
        }
    }
}
