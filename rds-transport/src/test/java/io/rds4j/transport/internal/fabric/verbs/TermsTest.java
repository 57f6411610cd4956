package io.rds4j.transport.internal.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.rds4j.cong.internal.CongestionMap;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class TermsTest {
    private static final Shape SMALL = new Shape(32, 65_536, 0, false);

    @Test
    void bothEndsComeToTheSmallerSizes() throws IOException {
        Shape agreed = Terms.decode(Terms.propose(SMALL, 0).encode()).limit(VerbsFabric.SHAPE);

        assertThat(agreed.depth()).isEqualTo(32);
        assertThat(agreed.frameBytes()).isEqualTo(VerbsFabric.SHAPE.frameBytes());
    }

    @Test
    void aHighPortAndTheNonceSurviveEncoding() throws IOException {
        Terms sent = Terms.propose(SMALL, 60_000);
        Terms read = Terms.decode(sent.encode());

        assertThat(read.port).isEqualTo(60_000);
        assertThat(sent.isProvenBy(Arrays.copyOf(read.nonce(), 56))).isTrue();
        assertThat(sent.isProvenBy(Terms.propose(SMALL, 60_000).nonce())).isFalse();
        assertThat(sent.isProvenBy(new byte[0])).isFalse();
    }

    @Test
    void badTermsAreRefused() {
        byte[] good = Terms.propose(SMALL, 0).encode();
        List<byte[]> bad = List.of(
                new byte[0],
                Arrays.copyOf(good, good.length - 1),
                ByteBuffer.wrap(good.clone()).put(0, (byte) 2).array(),
                ByteBuffer.wrap(good.clone()).putChar(17, (char) 16).array(),
                ByteBuffer.wrap(good.clone()).putChar(17, (char) 33).array(),
                ByteBuffer.wrap(good.clone())
                        .putInt(19, CongestionMap.MAX_BYTES - 1)
                        .array(),
                ByteBuffer.wrap(good.clone()).putInt(19, -1).array());

        for (byte[] terms : bad) {
            assertThatExceptionOfType(ProtocolException.class).isThrownBy(() -> Terms.decode(terms));
        }
    }
}
