package io.rds4j.stats.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.agrona.concurrent.status.CountersReader;
import org.junit.jupiter.api.Test;

class CountersTest {
    private final Counters counters = new Counters();

    @Test
    void eachCounterMovesAlone() {
        counters.increment(Counter.FRAMES_SENT);
        counters.add(Counter.FRAMES_SENT, 4);

        for (Counter counter : Counter.values()) {
            assertThat(counters.get(counter)).isEqualTo(counter == Counter.FRAMES_SENT ? 5 : 0);
        }
    }

    @Test
    void aSnapshotListsEveryLabelInOrderAndStaysAsItWas() {
        counters.increment(Counter.CREDIT_STALLS);
        Map<String, Long> snapshot = counters.snapshot();
        counters.increment(Counter.CREDIT_STALLS);

        assertThat(snapshot).containsEntry("credit_stalls", 1L).isUnmodifiable();
        assertThat(snapshot.keySet())
                .containsExactlyElementsOf(
                        Arrays.stream(Counter.values()).map(Counter::label).toList());
    }

    @Test
    void racingAtomicAddsAllCount() {
        IntStream.range(0, 200_000).parallel().forEach(i -> counters.addAtomically(Counter.BYTES_SENT, 3));

        assertThat(counters.get(Counter.BYTES_SENT)).isEqualTo(600_000);
    }

    @Test
    void nothingIsMissedAndNothingFallsWhileTheyMove() {
        AtomicBoolean moving = new AtomicBoolean(true);
        CompletableFuture<Long> added = CompletableFuture.supplyAsync(() -> {
            long count = 0;
            while (moving.get()) {
                counters.addAtomically(Counter.DATAGRAMS_SENT, 1);
                assertThat(counters.get(Counter.DATAGRAMS_SENT)).isEqualTo(++count);
            }
            return count;
        });
        for (int moves = 0;
                !added.isDone() && (moves < 1000 || counters.get(Counter.DATAGRAMS_SENT) < 100_000);
                moves++) {
            counters.moveTo(
                    new SafeBuffer(ByteBuffer.allocateDirect(Counter.values().length * CountersReader.COUNTER_LENGTH)));
        }
        moving.set(false);

        assertThat(added.join()).isEqualTo(counters.get(Counter.DATAGRAMS_SENT));
    }
}
