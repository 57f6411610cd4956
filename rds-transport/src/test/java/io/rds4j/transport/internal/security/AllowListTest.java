package io.rds4j.transport.internal.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AllowListTest {
    @ParameterizedTest
    @CsvSource({
        "127.0.0.4/30, 127.0.0.3, false",
        "127.0.0.4/30, 127.0.0.4, true",
        "127.0.0.4/30, 127.0.0.7, true",
        "127.0.0.4/30, 127.0.0.8, false",
        "127.1.2.3/8, 127.200.0.1, true",
        "192.0.2.7, 192.0.2.7, true",
        "192.0.2.7, 192.0.2.6, false",
        "0.0.0.0/0, 203.0.113.255, true",
        "0.0.0.0/0, ::1, false",
        "::/0, 127.0.0.1, false",
        "127.0.0.0/8, ::ffff:127.0.0.1, true",
        "::1, ::1, true",
        "2001:db8::/33, 2001:db8:7fff::1, true",
        "2001:db8::/33, 2001:db8:8000::1, false",
    })
    void matchesByPrefix(String range, String address, boolean inside) throws UnknownHostException {
        assertThat(AllowList.of(List.of(range)).contains(InetAddress.getByName(address)))
                .isEqualTo(inside);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "localhost", "127.1", "127.0.0.256", "127.0.0.010", "127.0.0.0/33", "::1/129", "1:2"})
    void refusesWhatIsNoRange(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> AllowList.of(List.of(text)))
                .withMessageContainingAll('"' + text + '"', "10.0.0.0/8");
    }

    @Test
    void refusesAnEmptyList() {
        assertThatIllegalArgumentException().isThrownBy(() -> AllowList.of(List.of()));
    }
}
