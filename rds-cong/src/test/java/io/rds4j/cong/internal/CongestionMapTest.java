package io.rds4j.cong.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CongestionMapTest {
    private final CongestionMap map = new CongestionMap();

    @Test
    void tellsWhetherAnythingChanged() {
        assertThat(map.set(80, false)).isFalse();
        assertThat(map.set(80, true)).isTrue();
        assertThat(map.set(80, true)).isFalse();
        assertThat(map.set(80, false)).isTrue();
        assertThat(map.encode()).isEmpty();
    }

    @Test
    void placesAPortWhereLinuxDoes() {
        byte[] expected = new byte[501];
        expected[500] = 0x02;

        map.set(4001, true);

        assertThat(map.encode()).isEqualTo(expected);
    }

    @Test
    void decodingReplacesTheWholeMap() {
        CongestionMap peers = new CongestionMap();
        peers.set(0, true);
        peers.set(65_535, true);
        map.set(4001, true);

        map.decode(peers.encode());

        assertThat(peers.encode()).hasSize(CongestionMap.MAX_BYTES);
        assertThat(IntStream.range(0, 65_536).filter(map::isCongested)).containsExactly(0, 65_535);
    }
}
