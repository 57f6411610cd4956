package io.rds4j.transport.internal.dialect.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.wire.Header;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.net.UnknownHostException;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Bytes captured from Linux 6.1. {@code HeaderTest} has the plain headers of RDS over TCP. */
class CapturesTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final String REQUEST = "0a4d00030a4d0002030100030000000000000000000000000000000000000000";
    private static final String REPLY = "0a4d00020a4d0003030100030000000000000000000000000000000000000000";

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "congestion map, 0, 0, 8192, 0, 0, 1, 000000000000000000000000000000000000200000000000010000000000deff",
        "data, 1, 0, 3, 5000, 4000, 2, 000000000000000100000000000000000000000313880fa0020000000000dad3",
        "ack only, 0, 1, 0, 0, 0, 0, 000000000000000000000000000000010000000000000000000000000000fffe",
        "data and ack, 1, 1, 3, 4000, 5000, 2, 00000000000000010000000000000001000000030fa01388020000000000dad2",
        "fragment, 2, 1, 9000, 5000, 4000, 0, 000000000000000200000000000000010000232813880fa0000000000000b9ac",
        "empty, 3, 2, 0, 5000, 4000, 0, 000000000000000300000000000000020000000013880fa0000000000000dcd2",
    })
    void headersOverRoce(
            String frame, long sequence, long ack, int length, int from, int to, int flags, String fields) {
        String captured = fields + "00".repeat(16);
        Header decoded = new Header().readFrom(new SafeBuffer(HEX.parseHex(captured)), 0);
        Header built = new Header()
                .sequence(sequence)
                .ack(ack)
                .length(length)
                .ports(from, to)
                .flags(flags);

        assertThat(decoded)
                .extracting(
                        Header::sequence,
                        Header::ack,
                        Header::length,
                        Header::sourcePort,
                        Header::destinationPort,
                        Header::flags)
                .containsExactly(sequence, ack, length, from, to, flags);
        assertThat(decoded.passesChecksum()).isTrue();
        assertThat(decoded.credit(1).passesChecksum()).isFalse();
        assertThat(built.passesChecksum()).as("without a checksum").isTrue();
        assertThat(encode(built.mark(Header.FIRST_FRAGMENT).clearPadding().seal()))
                .as(frame)
                .isEqualTo(captured);
    }

    @ParameterizedTest
    @CsvSource({
        "1, 1, 0, 0000000000000001000000000000000000000000000100000000000000000000",
        "4, 0, 1, 0000000000000004000000000000000000000000000000010000000000000000"
    })
    void probesOverTcp(long sequence, int from, int to, String fields) {
        Header probe = new Header().sequence(sequence).ports(from, to);
        probe.extensions().addPaths(8);

        assertThat(encode(probe)).isEqualTo(fields + "050008" + "00".repeat(13));
    }

    @Test
    void privateData() throws Exception {
        assertThat(HEX.formatHex(PrivateData.encode(ends(3, 2), PrivateData.VERSION_3_1)))
                .isEqualTo(REQUEST);
        assertThat(HEX.formatHex(PrivateData.answer(ends(2, 3), HEX.parseHex(REQUEST))))
                .isEqualTo(REPLY);
        PrivateData.checkReply(HEX.parseHex(REPLY));
    }

    @ParameterizedTest
    @CsvSource({"04010003, 04010003", "04000001, 04000003", "04020006, 04010003"})
    void aRequestForVersionFourGetsTheHighestSharedMinor(String asked, String answered) throws Exception {
        byte[] request = HEX.parseHex(REQUEST.replace("03010003", asked));

        assertThat(HEX.formatHex(PrivateData.answer(ends(2, 3), request)))
                .isEqualTo(REPLY.replace("03010003", answered));
    }

    @ParameterizedTest
    @CsvSource({
        "'', other addresses",
        "0a4d00090a4d000203010003, other addresses",
        "0a4d00030a4d000203000003, RDS 3.0",
        "0a4d00030a4d000204020004, RDS 4.2",
        "0a4d00030a4d00020301000301, type of service"
    })
    void aRequestThatWeCannotServeIsRefused(String request, String reason) {
        assertThatThrownBy(() -> PrivateData.answer(ends(2, 3), HEX.parseHex(request)))
                .isInstanceOf(ProtocolException.class)
                .hasMessageContaining(reason);
    }

    @Test
    void aReplyWithoutAVersionIsRefused() {
        assertThatThrownBy(() -> PrivateData.checkReply(new byte[0])).isInstanceOf(ProtocolException.class);
    }

    private static Ends ends(int local, int remote) throws UnknownHostException {
        return new Ends(InetAddress.getByName("10.77.0." + local), InetAddress.getByName("10.77.0." + remote));
    }

    private static String encode(Header header) {
        byte[] bytes = new byte[Header.BYTES];
        header.writeTo(new SafeBuffer(bytes), 0);
        return HEX.formatHex(bytes);
    }
}
