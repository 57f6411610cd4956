package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static io.rds4j.Nodes.bind;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rds4j.TlsAuthority.Credentials;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.FaultyRelay;
import io.rds4j.fixtures.NumberedStream;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TlsTrafficTest extends TlsTestSupport {
    @Test
    void bothEndsSeeWhoSentADatagram() throws IOException {
        RdsSocket server = bind(tlsNode(SERVER));
        RdsSocket alice = bind(tlsNode(ALICE));

        Nodes.send(alice, addressOf(server), "request");
        assertThat(nextSender(server).getSubjectX500Principal().getName()).isEqualTo("CN=alice");
        Nodes.send(server, addressOf(alice), "reply");
        assertThat(nextSender(alice).getSubjectX500Principal().getName()).isEqualTo("CN=server");
    }

    @Test
    void autoMeansTcpAndSaysWhy() throws IOException {
        RdsNode server = tlsNode(SERVER);
        RdsNode alice = tlsNode(ALICE);

        assertGetsThrough(bind(alice), bind(server));

        assertThat(List.of(server, alice))
                .flatMap(node -> node.stats().connections())
                .hasSize(2)
                .allSatisfy(connection -> {
                    assertThat(connection.transport()).isEqualTo(Transport.TCP);
                    assertThat(connection.transportReason()).contains("TLS");
                });
    }

    @ParameterizedTest
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {"AUTO", "TCP"})
    void anyOtherTransportIsAnError(Transport transport) {
        assertThatIllegalArgumentException()
                .isThrownBy(RdsNode.builder().transport(transport).tls(() -> ALICE)::build)
                .withMessageContainingAll(transport.name(), "TLS", "use AUTO or TCP");
    }

    @Test
    void mixedSizesSurviveResetsAtRandomBytes() throws Exception {
        RdsSocket server = bind(tlsNode(SERVER));
        RdsSocket alice = bind(tlsNode(ALICE));
        NumberedStream stream = NumberedStream.mixed(7, 1 << 18);
        NumberedStream.Checker checker = stream.checker(2_000);
        try (FaultyRelay relay = FaultyRelay.to(addressOf(server))) {
            relay.resetAtRandom(7, 1 << 20);
            Future<?> sending = sendAll(alice, relay.address(), stream, 2_000);
            while (!checker.isComplete()) {
                server.receive(datagram -> checker.check(datagram.payload()));
            }
            sending.get();
            assertThat(relay.resets()).isPositive();
            relay.stopResetting();
            alice.flush(Await.DEADLINE);
        }
    }

    @Test
    void rotatingACertificateLosesNothing() throws Exception {
        AtomicReference<SSLContext> current = new AtomicReference<>(ALICE);
        RdsNode aliceNode = tlsNode(current::get);
        RdsSocket alice = bind(aliceNode);
        RdsSocket server = bind(tlsNode(SERVER));
        alice.setSendBufferSize(1); // So that most of the stream is still to come at the rotation.
        server.setReceiveBufferSize(1);
        Credentials renewed = AUTHORITY.issue("CN=alice");
        NumberedStream stream = NumberedStream.fixed(1, 512);
        NumberedStream.Checker checker = stream.checker(2_000);
        List<X509Certificate> seen = new CopyOnWriteArrayList<>();

        Future<?> sending = sendAll(alice, addressOf(server), stream, 2_000);
        while (!checker.isComplete()) {
            server.receive(datagram -> {
                checker.check(datagram.payload());
                if (!seen.contains(datagram.sourceCertificates().get(0))) {
                    seen.add(datagram.sourceCertificates().get(0));
                }
            });
            if (checker.count() == 100) {
                current.set(AUTHORITY.context(renewed));
                aliceNode.resetLinks();
            }
        }

        sending.get();
        assertThat(seen).hasSize(2).endsWith(renewed.certificate());
        assertThat(aliceNode.stats().counter("datagrams_undelivered")).isZero();
    }

    @Test
    void aSlowSupplierHoldsUpNoOtherPeer() throws IOException {
        AtomicReference<CompletableFuture<SSLContext>> next =
                new AtomicReference<>(CompletableFuture.completedFuture(SERVER));
        RdsSocket server = bind(tlsNode(() -> next.get().join()));
        RdsSocket alice = bind(tlsNode(ALICE));
        assertGetsThrough(alice, server);

        CompletableFuture<SSLContext> slow = new CompletableFuture<>();
        next.set(slow);
        Nodes.send(bind(tlsNode(BOB)), addressOf(server), "from bob");
        Await.until("the supplier to be waiting", () -> slow.getNumberOfDependents() > 0);
        assertGetsThrough(alice, server);

        slow.complete(SERVER);
        assertThat(Nodes.receive(server).text()).isEqualTo("from bob");
    }

    private Future<?> sendAll(RdsSocket from, SocketAddress to, NumberedStream stream, int count) {
        return nodes.inBackground(() -> {
            for (int i = 0; i < count; i++) {
                from.send(ByteBuffer.wrap(stream.payload(i)), to);
            }
        });
    }

    private static X509Certificate nextSender(RdsSocket socket) throws IOException {
        AtomicReference<X509Certificate> sender = new AtomicReference<>();
        socket.receive(datagram -> sender.set(datagram.sourceCertificates().get(0)));
        return sender.get();
    }
}
