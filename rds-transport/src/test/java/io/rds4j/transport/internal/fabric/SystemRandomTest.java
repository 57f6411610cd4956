package io.rds4j.transport.internal.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SystemRandomTest {
    @ParameterizedTest
    @ValueSource(strings = {"/dev/urandom", "/dev/null", "/no/such/device"})
    void numbersNeverRepeatWhetherOrNotTheDeviceWorks(String device) {
        SystemRandom random = new SystemRandom(device);

        assertThat(LongStream.generate(random::nextLong).limit(100)).doesNotHaveDuplicates();
    }
}
