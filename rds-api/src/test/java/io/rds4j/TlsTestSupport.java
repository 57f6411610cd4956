package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the tests of TLS, the allow list and the peer filter share. */
abstract class TlsTestSupport {
    static final TlsAuthority AUTHORITY = new TlsAuthority();
    static final SSLContext SERVER = AUTHORITY.context(AUTHORITY.issue("CN=server"));
    static final SSLContext ALICE = AUTHORITY.context(AUTHORITY.issue("CN=alice"));
    static final SSLContext BOB = AUTHORITY.context(AUTHORITY.issue("CN=bob"));

    @RegisterExtension
    final Nodes nodes = new Nodes();

    /** No timeout comes first on a busy machine: a rejected sender is told as soon as it closes. */
    RdsNode.Builder patient(RdsNode.Builder builder) {
        return builder.linger(Await.DEADLINE).deliveryTimeout(Await.DEADLINE).handshakeTimeout(Await.DEADLINE);
    }

    RdsNode tlsNode(SSLContext context) {
        return tlsNode(() -> context);
    }

    RdsNode tlsNode(Supplier<SSLContext> contexts) {
        return nodes.node(builder -> patient(builder).tls(contexts));
    }

    /** Sends one datagram and closes, and returns the cause in its report. */
    static String rejectionOf(RdsNode sender, SocketAddress to) throws IOException {
        List<Undelivered> reports = new CopyOnWriteArrayList<>();
        try (RdsSocket socket = Nodes.bind(sender)) {
            socket.onUndelivered(reports::add);
            Nodes.send(socket, to, "let me in");
        }
        Await.until("the report", () -> !reports.isEmpty());
        assertThat(reports).singleElement().satisfies(report -> {
            assertThat(report.reason()).as(report.detail()).isEqualTo(Undelivered.Reason.REJECTED);
            assertThat(report.mayHaveArrived()).isFalse();
        });
        return reports.get(0).detail();
    }

    void assertCountedAndLogged(RdsNode refuser, String cause) {
        Await.until("the count", () -> refuser.stats().counter("handshakes_rejected") > 0);
        Await.until(
                "a log line with " + cause,
                () -> nodes.log().messages(System.Logger.Level.WARNING).stream()
                        .anyMatch(line -> line.startsWith("Rejected peer") && line.contains(cause)));
    }

    /** Also shows that nothing from a refused peer was queued before it. */
    static void assertGetsThrough(RdsSocket from, RdsSocket to) throws IOException {
        Nodes.send(from, Nodes.addressOf(to), "good traffic");
        assertThat(Nodes.receive(to).text()).isEqualTo("good traffic");
    }
}
