package io.rds4j.transport.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.rds4j.stats.internal.SafeBuffer;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExtensionsTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final Cookie COOKIE = new Cookie(0x8000_0301, 0xffd);

    @Test
    void entriesArePackedWithoutAlignment() {
        Header header = new Header();
        header.extensions().addUsedKey(0x0102_0304);
        header.extensions().addCookie(COOKIE);
        SafeBuffer bytes = new SafeBuffer(new byte[Header.BYTES]);
        header.writeTo(bytes, 0);

        assertThat(HEX.formatHex(bytes.byteArray()))
                .isEqualTo("00".repeat(32) + "0201020304" + "038000030100000ffd" + "0000");
        assertThat(header.extensions().usedKey()).hasValue(0x0102_0304);
        assertThat(header.extensions().cookie()).isEqualTo(COOKIE);
        assertThatIllegalStateException().isThrownBy(() -> header.extensions().addPaths(1));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "alone, 038000030100000ffd, true",
        "after a version, 0100000301038000030100000ffd, true",
        "after paths and an unknown type, 0500080f038000030100000ffd, true",
        "in the last bytes, 0f0f0600000003038000030100000ffd, true",
        "one byte too late, 0500080600000003038000030100000f, false",
        "after the end, 00038000030100000ffd, false",
        "after a type of 16, 10038000030100000ffd, false",
        "after a type of 255, ff038000030100000ffd, false",
        "within another body, 04038000030100000f, false",
    })
    void aCookieIsFoundOnlyAsAWholeEntry(String where, String entries, boolean found) {
        byte[] bytes = new byte[Header.BYTES];
        new SafeBuffer(bytes).putBytes(32, HEX.parseHex(entries));
        Extensions extensions = new Header().readFrom(new SafeBuffer(bytes), 0).extensions();

        assertThat(extensions.cookie()).as(where).isEqualTo(found ? COOKIE : null);
        assertThat(extensions.usedKey()).isEmpty();
    }

    @Test
    void aProgramSeesTheKeyInTheLowHalf() {
        assertThat(COOKIE.bits()).isEqualTo(0x0000_0ffd_8000_0301L);
        assertThat(Cookie.fromBits(0x0000_0ffd_8000_0301L)).isEqualTo(COOKIE);
    }
}
