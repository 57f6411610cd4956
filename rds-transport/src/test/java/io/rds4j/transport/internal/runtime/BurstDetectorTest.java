package io.rds4j.transport.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class BurstDetectorTest {
    private static final long MICROS = 1_000;

    private final BurstDetector pace = new BurstDetector();

    @Test
    void aSendIsLoneUnlessItFollowsAnotherAtOnce() {
        assertThat(pace.isLone(0, 64, false)).isTrue();
        pace.onSend(0);

        assertThat(pace.isLone(MICROS, 64, false)).isFalse();
        assertThat(pace.isLone(10 * MICROS, 64, false)).isTrue();
        assertThat(pace.isLone(10 * MICROS, 64 << 10, false))
                .as("a copy is no pause")
                .isFalse();
    }

    @Test
    void aStreamHoldsBackOnlyTheFlowsThatAreBatching() {
        flushEachMillisecond(10_000, 64);

        assertThat(pace.isLone(1_500 * MICROS, 64, true)).isFalse();
        assertThat(pace.isLone(1_500 * MICROS, 64, false)).isTrue();
        assertThat(pace.isLone(1_000 * MICROS + BurstDetector.STREAM_NANOS, 64, true))
                .isTrue();
    }

    @Test
    void aReplyIsLoneEvenInAStream() {
        flushEachMillisecond(10_000, 64);
        pace.onSend(1_500 * MICROS);
        pace.expectLoneSend();

        assertThat(pace.isLone(1_500 * MICROS, 64, true)).isTrue();
    }

    @Test
    void aSteadySenderThatOnceFellBehindIsNotKeptInBatches() {
        flushEachMillisecond(100, 1024);

        assertThat(pace.isLone(1_500 * MICROS, 1024, true)).isTrue();
    }

    @Test
    void napsGrowWhileAStreamLastsAndAreShortAgainAfterIt() {
        LongStream.range(0, 10).forEach(nanos -> pace.onFlushed(nanos, nanos, 1, 1 << 20));
        assertThat(pace.napNanos()).isEqualTo(BurstDetector.MAX_NAP_NANOS);

        pace.onFlushed(10, 10, 10, 640);
        assertThat(pace.napNanos()).isEqualTo(BurstDetector.NAP_NANOS);
    }

    @Test
    void aShortBurstIsWrittenWhereTheLastOneEnded() {
        assertThat(writesInBurst(1, 10)).containsExactly(1);
        assertThat(writesInBurst(2, 10)).containsExactly(1, 10);
        assertThat(writesInBurst(3, 1)).containsExactly(1);
        assertThat(writesInBurst(4, 2)).containsExactly(1);
        assertThat(writesInBurst(5, 100)).containsExactly(1, 2);
        assertThat(writesInBurst(6, 100)).containsExactly(1);
    }

    private List<Integer> writesInBurst(long startMillis, int sends) {
        List<Integer> writes = new ArrayList<>();
        for (int send = 1; send <= sends; send++) {
            long nanos = startMillis * 1_000 * MICROS + send;
            if (pace.shouldWrite(nanos, 64, false)) {
                writes.add(send);
            }
            pace.onSend(nanos);
        }
        return writes;
    }

    private void flushEachMillisecond(int datagrams, int bytesEach) {
        for (long nanos : new long[] {0, 1_000 * MICROS}) {
            pace.onFlushed(nanos, nanos, datagrams, (long) datagrams * bytesEach);
        }
    }
}
