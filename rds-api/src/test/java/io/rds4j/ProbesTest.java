package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A load balancer's health checks are counted, and are no reason for a word in the log. */
class ProbesTest {
    private static final int PROBES = 5;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    enum Guard {
        NONE,
        TLS,
        /** One that the balancer is not on. */
        ALLOW_LIST
    }

    @ParameterizedTest
    @EnumSource
    void closesResetsAndHttpRequestsAreCountedInSilence(Guard guard) throws IOException {
        RdsNode node = nodes.node(builder -> switch (guard) {
            case NONE -> builder;
            case TLS -> builder.tls(() -> TlsTestSupport.SERVER);
            case ALLOW_LIST -> builder.allowList("127.0.0.2/32");
        });
        InetSocketAddress address = Nodes.addressOf(Nodes.bind(node));

        for (int i = 0; i < PROBES; i++) {
            connect(address).close();
            try (Socket resetting = connect(address)) {
                resetting.setSoLinger(true, 0);
            }
            try (Socket asking = connect(address)) {
                asking.getOutputStream().write("GET /health HTTP/1.1\r\n\r\n".getBytes(StandardCharsets.US_ASCII));
            }
        }

        Await.until("every probe to be counted", () -> node.stats().counter("port_probes") == 3 * PROBES);
        node.close();
        for (String alarm : List.of("handshakes_rejected", "handshakes_abandoned", "protocol_errors")) {
            assertThat(node.stats().counter(alarm)).as(alarm).isZero();
        }
        assertThat(nodes.log().messages(System.Logger.Level.INFO)).isEmpty();
    }

    private static Socket connect(InetSocketAddress address) throws IOException {
        return new Socket(address.getAddress(), address.getPort());
    }
}
