package io.rds4j.tools.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.LogCapture;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PingTest {
    private final RdsNode node = RdsNode.builder().build();
    private RdsSocket socket;
    private String target;

    @BeforeEach
    void bind() throws IOException {
        socket = node.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        target = "127.0.0.1:" + socket.getLocalPort();
    }

    @AfterEach
    void close() {
        node.close();
    }

    @Test
    void theNodeAnswersAndTheSummaryNamesTheTransport() throws IOException {
        Invocation run = Invocation.of("ping -c3 -i 1msec -Q 0 -W 60 --transport tcp " + target);

        assertThat(run.status()).as(run.err()).isZero();
        assertThat(run.out()).matches("""
            ( +[123]: \\d+ usec
            ){3}3 sent, 3 answered
            rtt min/avg/max = \\d+/\\d+/\\d+ usec
            transport tcp \\(.+\\)
            """);
        assertThat(node.stats().counter("pings_received")).isGreaterThanOrEqualTo(3);
        assertThat(socket.poll(datagram -> {}, 1)).isZero();
    }

    @Test
    void itPingsFromTheAddressGivenAndSpeaksJson() {
        try (LogCapture log = LogCapture.of("io.rds4j")) {
            Invocation run = Invocation.of("ping -c 1 -W 60 -I 127.0.0.7 --json " + target);
            node.close();

            assertThat(run.lines()).hasSize(2);
            assertThat(run.lines().get(0)).matches("\\{\"type\":\"reply\",\"seq\":1,\"rttMicros\":[\\d.]+}");
            assertThat(run.lines().get(1)).contains("\"answered\":1", "\"transport\":\"shared-memory\"");
            assertThat(log.messages()).anyMatch(line -> line.contains("127.0.0.7") && line.contains("is up"));
        }
    }

    @Test
    void itHonoursPropertiesAndSumsUpWhenItIsEnded() {
        try (ChildJvm ping = ChildJvm.start(Rds.class, "-Drds4j.transport=tcp", "ping", "-W", "60", target)) {
            ping.awaitLine("   1: ");
            ProcessHandle.of(ping.pid()).orElseThrow().destroy();
            ping.awaitExit();

            assertThat(ping.output()).contains(" answered\n", "transport tcp");
        }
    }
}
