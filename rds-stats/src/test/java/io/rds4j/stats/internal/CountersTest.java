package io.rds4j.stats.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.agrona.concurrent.status.CountersManager;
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
    void aReaderOfTheSameMemorySeesTheSameValues() {
        int count = Counter.values().length;
        SafeBuffer labels = new SafeBuffer(ByteBuffer.allocateDirect(count * CountersReader.METADATA_LENGTH));
        SafeBuffer values = new SafeBuffer(ByteBuffer.allocateDirect(count * CountersReader.COUNTER_LENGTH));
        Counters shared = new Counters(new CountersManager(labels, values));
        shared.add(Counter.DIALS, 7);

        Map<String, Long> seen = new HashMap<>();
        new CountersReader(labels, values).forEach((value, id, label) -> seen.put(label, value));

        assertThat(seen).containsEntry("dials", 7L).isEqualTo(shared.snapshot());
    }
}
