package io.rds4j.netty;

import static io.rds4j.netty.PollPolicy.PATIENCE_NANOS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PollPolicyTest {
    private static final long MILLIS = 1_000_000;

    private final PollPolicy policy = new PollPolicy();

    @Test
    void pollingGoesOnWhileDatagramsKeepComing() {
        assertThat(policy.shouldBegin(0)).isTrue();
        for (long nanos = 0; nanos < 10 * PATIENCE_NANOS; nanos += PATIENCE_NANOS) {
            assertThat(policy.shouldGoOn(true, nanos)).isTrue();
            assertThat(policy.shouldGoOn(false, nanos + PATIENCE_NANOS - 1)).isTrue();
        }

        assertThat(policy.shouldGoOn(false, 10 * PATIENCE_NANOS)).isFalse();
    }

    @Test
    void aThousandDatagramsASecondAreHardlyPolledFor() {
        assertThat(IntStream.range(0, 1000).filter(i -> pollsInVain(i * MILLIS)).count())
                .isBetween(15L, 25L);
    }

    @Test
    void aWaitThatPaysEndsTheCaution() {
        IntStream.range(0, 1000).forEach(i -> pollsInVain(i * MILLIS));
        long nanos = 2000 * MILLIS;
        assertThat(IntStream.range(0, 100).anyMatch(i -> policy.shouldBegin(nanos)))
                .isTrue();

        policy.shouldGoOn(false, nanos + 1);
        policy.shouldGoOn(true, nanos + 2);

        assertThat(pollsInVain(nanos + MILLIS)).isTrue();
        assertThat(pollsInVain(nanos + 2 * MILLIS)).isFalse();
        assertThat(pollsInVain(nanos + 3 * MILLIS)).isTrue();
    }

    @Test
    void losingTheCoreForLongEarnsALongRestThoughADatagramCame() {
        policy.shouldBegin(0);
        policy.shouldGoOn(false, 1);

        assertThat(policy.shouldGoOn(true, 3 * MILLIS)).isFalse();
        assertThat(policy.shouldBegin(62 * MILLIS)).isFalse();
        assertThat(policy.shouldBegin(63 * MILLIS)).isTrue();
    }

    private boolean pollsInVain(long nanos) {
        return policy.shouldBegin(nanos)
                && policy.shouldGoOn(false, nanos)
                && !policy.shouldGoOn(false, nanos + PATIENCE_NANOS);
    }
}
