package io.rds4j.transport.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.stats.internal.SafeBuffer;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeaderTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final String NO_EXTENSIONS = "00".repeat(16);

    /** Captured from Linux 6.1, on RDS over TCP. */
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "congestion map, 0, 8192, 0, 0, 1, 0000000000000000000000000000000000002000000000000100000000000000,"
                + "00000000000000000000000000000000",
        "probe, 1, 0, 1, 0, 0, 0000000000000001000000000000000000000000000100000000000000000000,"
                + "05000800000000000000000000000000",
        "data, 2, 3, 4000, 5000, 0, 00000000000000020000000000000000000000030fa013880000000000000000,"
                + "00000000000000000000000000000000",
        "pong, 3, 0, 0, 5000, 0, 0000000000000003000000000000000000000000000013880000000000000000,"
                + "00000000000000000000000000000000",
        "probe reply, 4, 0, 0, 1, 0, 0000000000000004000000000000000000000000000000010000000000000000,"
                + "05000800000000000000000000000000",
    })
    void agreesWithTheKernelByteForByte(
            String frame, long sequence, int length, int from, int to, int flags, String fields, String extensions) {
        Header decoded = decode(fields + extensions);
        Header built =
                new Header().sequence(sequence).length(length).ports(from, to).flags(flags);

        assertThat(decoded.sequence()).isEqualTo(sequence);
        assertThat(decoded.ack()).isZero();
        assertThat(decoded.length()).isEqualTo(length);
        assertThat(decoded.sourcePort()).isEqualTo(from);
        assertThat(decoded.destinationPort()).isEqualTo(to);
        assertThat(decoded.flags()).isEqualTo(flags);
        assertThat(decoded.credit()).isZero();
        assertThat(decoded.kind()).isEqualTo(Kind.PLAIN);
        assertThat(decoded.isAckOnly()).isFalse();
        assertThat(encode(new Header().copyFrom(decoded))).as(frame).isEqualTo(fields + extensions);
        assertThat(encode(built)).as(frame).isEqualTo(fields + NO_EXTENSIONS);
    }

    @Test
    void everyFieldHasItsPlaceAndNarrowOnesAreUnsigned() {
        Header header = new Header()
                .sequence(0x0102030405060708L)
                .ack(0x1112131415161718L)
                .length(0x21222324)
                .ports(0xF1F2, 0xF3F4)
                .flags(0x82)
                .credit(255)
                .kind(0x90)
                .mark(Header.FIRST_FRAGMENT)
                .mark(Header.FOLLOWS_GAP);

        assertThat(encode(header))
                .isEqualTo("0102030405060708111213141516171821222324f1f2f3f482ff900300000000" + NO_EXTENSIONS);
        assertThat(header.ack()).isEqualTo(0x1112131415161718L);
        assertThat(header.sourcePort()).isEqualTo(0xF1F2);
        assertThat(header.destinationPort()).isEqualTo(0xF3F4);
        assertThat(header.credit()).isEqualTo(255);
        assertThat(header.kind()).isEqualTo(0x90);
        assertThat(header.hasFlag(Header.ACK_REQUIRED)).isTrue();
        assertThat(header.hasFlag(Header.CONGESTION_MAP)).isFalse();
        assertThat(header.hasMark(Header.FOLLOWS_GAP)).isTrue();
    }

    @Test
    void theFieldsOfVersion2HaveTheirPlacesAndLeaveEachOtherAlone() {
        Header header = decode("ff".repeat(Header.BYTES))
                .sourceSocketId(0xA1A2)
                .flow(0xB1B2B3B4, 0xC1C2C3C4)
                .backlogBytes(0xF1F2 * 1024L)
                .destinationSocketId(0xE1E2)
                .extent(0xD1D2D3D4);

        assertThat(encode(header)).isEqualTo("ff".repeat(28) + "a1a2ffff" + "b1b2b3b4c1c2c3c4d1d2d3d4e1e2f1f2");
        assertThat(header.sourceSocketId()).isEqualTo(0xA1A2);
        assertThat(header.flowId()).isEqualTo(0xB1B2B3B4);
        assertThat(header.position()).isEqualTo(0xC1C2C3C4);
        assertThat(header.extent()).isEqualTo(0xD1D2D3D4);
        assertThat(header.destinationSocketId()).isEqualTo(0xE1E2);
        assertThat(header.backlogBytes()).isEqualTo(0xF1F2 * 1024);
        assertThat(encode(new Header().mark(Header.CONTINUES))).isEqualTo("00".repeat(27) + "04" + "00".repeat(20));
    }

    @ParameterizedTest
    @CsvSource({"1023, 0", "2047, 1024", "67107840, 67107840", "67108864, 67107840", "9223372036854775807, 67107840"})
    void aBacklogIsRoundedDownToKibibytesAndNeverWraps(long bytes, int told) {
        assertThat(new Header().backlogBytes(bytes).backlogBytes()).isEqualTo(told);
    }

    @Test
    void clearingLeavesNoByteBehind() {
        assertThat(encode(decode("ff".repeat(Header.BYTES)).clear())).isEqualTo("00".repeat(Header.BYTES));
    }

    @Test
    void anAckOnlyFrameHasNothingButItsAckAndCredit() {
        assertThat(new Header().ack(9).credit(16).isAckOnly()).isTrue();
        assertThat(new Header().sequence(1).isAckOnly()).isFalse();
        assertThat(new Header().length(1).isAckOnly()).isFalse();
        assertThat(new Header().ports(0, 1).isAckOnly()).isFalse();
        assertThat(new Header().flags(1).isAckOnly()).isFalse();
        assertThat(new Header().kind(1).isAckOnly()).isFalse();
    }

    // Both work at an odd offset, as they must on a stream.
    private static Header decode(String hex) {
        return new Header().readFrom(new SafeBuffer(HEX.parseHex("ee" + hex)), 1);
    }

    private static String encode(Header header) {
        byte[] bytes = new byte[1 + Header.BYTES];
        header.writeTo(new SafeBuffer(bytes), 1);
        return HEX.formatHex(bytes, 1, bytes.length);
    }
}
