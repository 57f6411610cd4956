package io.rds4j.transport.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.rds4j.stats.internal.SafeBuffer;
import java.net.ProtocolException;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PackingTest {
    @Test
    void aLengthIsBigEndian() {
        SafeBuffer buffer = new SafeBuffer(new byte[5]);

        Packing.putLength(buffer, 1, 0x0102);

        assertThat(buffer.byteArray()).containsExactly(0, 0, 0, 1, 2);
        assertThat(Packing.lengthAt(buffer, 1)).isEqualTo(0x0102);
    }

    @ParameterizedTest
    @CsvSource({"00000000, 1", "00000002aabb, 1", "00000001aa0000000000000002bbcc, 3", "00000001aa00000000, 2"})
    void countsDatagramsThatFillTheirMessage(String message, int datagrams) throws ProtocolException {
        assertThat(count(message)).isEqualTo(datagrams);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "000000", "00000002aa", "00000001aabb", "fffffffc", "7fffffffaa"})
    void refusesAMessageThatTheyDoNotFillExactly(String message) {
        assertThatExceptionOfType(ProtocolException.class)
                .isThrownBy(() -> count(message))
                .withMessageContaining("past the end");
    }

    private static int count(String hex) throws ProtocolException {
        return Packing.count(new SafeBuffer(HexFormat.of().parseHex("ee" + hex)), 1, hex.length() / 2);
    }
}
