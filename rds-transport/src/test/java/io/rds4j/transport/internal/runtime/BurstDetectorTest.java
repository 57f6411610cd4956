package io.rds4j.transport.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;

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

    private void flushEachMillisecond(int datagrams, int bytesEach) {
        for (long nanos : new long[] {0, 1_000 * MICROS}) {
            pace.onFlushed(nanos, nanos, datagrams, (long) datagrams * bytesEach);
        }
    }
}
