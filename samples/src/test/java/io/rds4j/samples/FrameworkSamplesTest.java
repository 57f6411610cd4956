package io.rds4j.samples;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Ports;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FrameworkSamplesTest {
    @ParameterizedTest
    @CsvSource({"io.rds4j.samples.SelectorServer, 100000 datagrams", "io.rds4j.samples.NettyStream, 100000 datagrams"})
    void everyDatagramArrives(Class<?> sample, String count) {
        try (ChildJvm jvm = ChildJvm.start(sample)) {
            assertThat(jvm.awaitExit()).as(jvm::output).isZero();
            assertThat(jvm.awaitLine("PASS")).contains(count);
        }
    }

    @Test
    void theGroupTalksAndNoticesADeath() {
        int port = Ports.free();
        try (ChildJvm jvm = ChildJvm.of(GroupChat.class)
                .jvmFlags(
                        "-Djgroups.bind_port=" + port,
                        "-Djgroups.tcpping.initial_hosts=127.0.0.1[" + port + "]",
                        "-Djgroups.tcp.port_range=0")
                .start()) {
            assertThat(jvm.awaitExit()).as(jvm::output).isZero();
            assertThat(jvm.awaitLine("PASS")).contains("Ann says hello", "[Bob]");
        }
    }
}
