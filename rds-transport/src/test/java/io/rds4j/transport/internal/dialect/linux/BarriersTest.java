package io.rds4j.transport.internal.dialect.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BarriersTest {
    @Test
    void aPongSettlesItsPingAndThoseBeforeItOnce() {
        Barriers barriers = new Barriers(port -> false);
        int first = barriers.add(10);
        int second = barriers.add(20);
        int third = barriers.add(30);

        assertThat(barriers.onPong(second)).isEqualTo(20);
        assertThat(barriers.onPong(second)).isEqualTo(Barriers.NONE);
        assertThat(barriers.onPong(first)).isEqualTo(Barriers.NONE);
        assertThat(barriers.isEmpty()).isFalse();
        assertThat(barriers.onPong(third)).isEqualTo(30);
        assertThat(barriers.isEmpty()).isTrue();
    }

    @Test
    void onlyTheLatestAreKept() {
        Barriers barriers = new Barriers(port -> false);
        int[] ports = IntStream.rangeClosed(1, 100).map(barriers::add).toArray();

        assertThat(barriers.onPong(ports[0])).isEqualTo(Barriers.NONE);
        assertThat(barriers.onPong(ports[99])).isEqualTo(100);
    }

    @Test
    void portsGoRoundAndAvoidTheReservedAndTheCongested() {
        Barriers barriers = new Barriers(port -> port == 4000);

        int[] ports =
                IntStream.range(1, RdsPorts.COUNT).map(barriers::add).sorted().toArray();

        assertThat(ports)
                .isEqualTo(IntStream.rangeClosed(2, 65_535)
                        .filter(port -> port != 4000)
                        .toArray());
    }
}
