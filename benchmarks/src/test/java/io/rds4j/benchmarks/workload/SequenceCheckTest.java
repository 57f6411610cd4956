package io.rds4j.benchmarks.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import org.junit.jupiter.api.Test;

class SequenceCheckTest {
    private static final int BYTES = 64;

    private final SequenceCheck reliable = new SequenceCheck(2, false);

    @Test
    void aRoundEndsWhenEveryLaneHasAndTheSequencesGoOn() {
        reliable.accept(payload(0, 0, false), BYTES);
        reliable.accept(payload(1, 0, true), BYTES);
        assertThat(reliable.roundEnded()).isFalse();
        reliable.accept(payload(0, 1, true), BYTES);
        assertThat(reliable.roundEnded()).isTrue();
        assertThat(reliable.received()).isEqualTo(3);

        reliable.startRound();
        reliable.accept(payload(0, 2, false), BYTES);
        assertThat(reliable.roundEnded()).isFalse();
        assertThat(reliable.received()).isEqualTo(1);
    }

    @Test
    void refusesAGapAndADuplicate() {
        reliable.accept(payload(1, 0, false), BYTES);
        assertRefused(payload(1, 2, false), BYTES, "lane 1 expected 1, got 2");
        assertRefused(payload(1, 0, false), BYTES, "lane 1 expected 1, got 0");
    }

    @Test
    void refusesAShortATornAndAStrayPayload() {
        byte[] torn = payload(0, 0, false);
        torn[BYTES - 1] = 1;
        assertRefused(payload(0, 0, false), BYTES - 1, "damaged");
        assertRefused(torn, BYTES, "damaged");
        assertRefused(payload(2, 0, false), BYTES, "damaged");
    }

    @Test
    void countsLossAndIgnoresRepeatsWhereLossIsAllowed() {
        var lossy = new SequenceCheck(1, true);
        lossy.accept(payload(0, 0, false), BYTES);
        lossy.accept(payload(0, 4, true), BYTES);
        assertThat(lossy.received()).isEqualTo(2);
        assertThat(lossy.lost()).isEqualTo(3);

        lossy.startRound();
        lossy.accept(payload(0, 4, true), BYTES);
        assertThat(lossy.roundEnded()).isFalse();
        assertThat(lossy.received()).isZero();
    }

    private void assertRefused(byte[] payload, int length, String message) {
        assertThatIllegalStateException()
                .isThrownBy(() -> reliable.accept(payload, length))
                .withMessageContaining(message);
    }

    private static byte[] payload(int lane, long sequence, boolean last) {
        byte[] payload = Payload.forLane(lane, BYTES);
        Payload.write(payload, sequence, Lane.UNTIMED, last);
        return payload;
    }
}
