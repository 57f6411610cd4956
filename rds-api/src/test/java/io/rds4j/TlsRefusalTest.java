package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static io.rds4j.Nodes.bind;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.rds4j.TlsAuthority.Credentials;
import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each stranger is refused, counted, logged with the cause and told why, while good traffic goes on. */
class TlsRefusalTest extends TlsTestSupport {
    private static final SSLContext UNTRUSTED = AUTHORITY.context(new TlsAuthority().issue("CN=stranger"));

    static List<Arguments> badCertificates() {
        return List.of(
                argumentSet("untrusted", UNTRUSTED, "PKIX"),
                argumentSet("expired", AUTHORITY.context(AUTHORITY.issueExpired("CN=late")), "Expired"),
                argumentSet("missing", AUTHORITY.context(null), "Empty"));
    }

    @ParameterizedTest
    @MethodSource("badCertificates")
    void aDiallerWithABadCertificate(SSLContext bad, String cause) throws IOException {
        RdsNode serverNode = tlsNode(SERVER);
        RdsSocket server = bind(serverNode);
        RdsSocket alice = bind(tlsNode(ALICE));
        assertGetsThrough(alice, server);

        assertThat(rejectionOf(tlsNode(bad), addressOf(server))).contains("the peer rejected us", "alert");

        assertCountedAndLogged(serverNode, cause);
        assertGetsThrough(alice, server);
        assertThat(serverNode.stats().counter("links_opened")).isOne();
    }

    @Test
    void anAcceptorWithAnUntrustedCertificate() throws IOException {
        RdsNode impostor = tlsNode(UNTRUSTED);
        RdsNode alice = tlsNode(ALICE);

        assertThat(rejectionOf(alice, addressOf(bind(impostor)))).contains("TLS failed", "PKIX");

        assertCountedAndLogged(alice, "PKIX");
        assertThat(impostor.stats().counter("datagrams_received")).isZero();
        assertGetsThrough(bind(alice), bind(tlsNode(SERVER)));
    }

    @Test
    void anExpiredCertificateThatIsItselfInTheTrustStore() throws IOException {
        Credentials expired = TlsAuthority.selfSignedAndExpired("CN=late");
        RdsNode server = tlsNode(TlsAuthority.context(AUTHORITY.issue("CN=server"), expired));

        assertThat(rejectionOf(tlsNode(AUTHORITY.context(expired)), addressOf(bind(server))))
                .contains("the peer rejected us", "CN=late has expired");

        assertCountedAndLogged(server, "CN=late has expired");
    }

    @Test
    void aPlainTextDialler() throws IOException {
        RdsNode serverNode = tlsNode(SERVER);
        RdsSocket server = bind(serverNode);

        assertThat(rejectionOf(nodes.node(this::patient), addressOf(server))).contains("TLS is required");

        assertCountedAndLogged(serverNode, "TLS is required");
        assertGetsThrough(bind(tlsNode(ALICE)), server);
    }

    @Test
    void aPlainTextAcceptorIsNoReasonToFallBack() throws IOException {
        RdsNode plainNode = nodes.node();
        RdsSocket plain = bind(plainNode);

        assertThat(rejectionOf(tlsNode(ALICE), addressOf(plain))).contains("the peer rejected us", "TLS");

        assertCountedAndLogged(plainNode, "TLS");
        assertGetsThrough(bind(nodes.node()), plain);
    }

    @Test
    void aClientOfAnOlderTlsVersion() throws IOException {
        RdsNode serverNode = tlsNode(SERVER);
        RdsSocket server = bind(serverNode);
        try (SSLSocket old =
                (SSLSocket) ALICE.getSocketFactory().createSocket(server.getLocalAddress(), server.getLocalPort())) {
            old.setEnabledProtocols(new String[] {"TLSv1.2"});

            assertThatIOException().isThrownBy(old::startHandshake).withMessageContaining("protocol_version");
        }
        assertCountedAndLogged(serverNode, "TLSv1.2");
    }

    @Test
    void aSupplierThatThrowsKeepsItsDetailsAtHome() throws IOException {
        RdsNode server = tlsNode(() -> {
            throw new IllegalStateException("the vault is sealed");
        });

        assertThat(rejectionOf(tlsNode(ALICE), addressOf(bind(server))))
                .contains("see its log")
                .doesNotContain("vault");

        assertCountedAndLogged(server, "the vault is sealed");
    }

    @Test
    void aRejectedSenderKeepsItsBacklogAndRetries() throws IOException {
        RdsNode serverNode = tlsNode(SERVER);
        RdsSocket server = bind(serverNode);
        AtomicReference<SSLContext> current = new AtomicReference<>(UNTRUSTED);

        Nodes.send(bind(tlsNode(current::get)), addressOf(server), "kept");
        Await.until("two rejections", () -> serverNode.stats().counter("handshakes_rejected") >= 2);
        current.set(ALICE);

        assertThat(Nodes.receive(server).text()).isEqualTo("kept");
    }

    @Test
    void aRejectedSenderIsToldAtItsDeliveryTimeout() throws Exception {
        RdsSocket server = bind(tlsNode(SERVER));
        rejectionOf(tlsNode(UNTRUSTED), addressOf(server)); // So that loading TLS does not count against the timeout.
        RdsSocket sender =
                bind(nodes.node(builder -> builder.tls(() -> UNTRUSTED).deliveryTimeout(Duration.ofSeconds(4))));
        CompletableFuture<Undelivered> report = new CompletableFuture<>();
        sender.onUndelivered(report::complete);

        Nodes.send(sender, addressOf(server), "let me in");

        Undelivered told = report.get(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS);
        assertThat(told.reason()).isEqualTo(Undelivered.Reason.REJECTED);
        assertThat(told.detail()).contains("4000 ms", "alert");
    }

    @Test
    void aBacklogNeverPassesToAnotherPrincipal() throws Exception {
        RdsNode first = tlsNode(SERVER);
        RdsSocket server = bind(first);
        var address = addressOf(server);
        RdsSocket alice = bind(tlsNode(ALICE));
        CompletableFuture<Undelivered> report = new CompletableFuture<>();
        alice.onUndelivered(report::complete);
        assertGetsThrough(alice, server);
        alice.flush(Await.DEADLINE);
        first.close();

        Nodes.send(alice, address, "for the server only");
        RdsSocket bob = bind(tlsNode(BOB), address);

        Undelivered told = report.get(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS);
        assertThat(told.reason()).isEqualTo(Undelivered.Reason.REJECTED);
        assertThat(told.detail()).contains("CN=server", "CN=bob");
        assertGetsThrough(alice, bob);
    }
}
