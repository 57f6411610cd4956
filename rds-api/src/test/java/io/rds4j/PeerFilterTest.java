package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static io.rds4j.Nodes.bind;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** The peer filter and the allow list. */
class PeerFilterTest extends TlsTestSupport {
    private static final InetSocketAddress INSIDE = new InetSocketAddress("127.0.0.5", 0);

    @Test
    void theAcceptorRefusesByCertificate() throws IOException {
        RdsNode serverNode = nodes.node(builder -> builder.tls(() -> SERVER).peerFilter(peer -> is(peer, "CN=alice")));
        RdsSocket server = bind(serverNode);

        assertThat(rejectionOf(tlsNode(BOB), addressOf(server)))
                .isEqualTo("the peer rejected us: the peer filter refused CN=bob at 127.0.0.1");

        assertCountedAndLogged(serverNode, "refused CN=bob");
        assertGetsThrough(bind(tlsNode(ALICE)), server);
    }

    @Test
    void theDiallerRefusesByCertificate() throws IOException {
        RdsNode alice =
                nodes.node(builder -> patient(builder).tls(() -> ALICE).peerFilter(peer -> is(peer, "CN=server")));
        RdsNode bob = tlsNode(BOB);

        assertThat(rejectionOf(alice, addressOf(bind(bob)))).startsWith("the peer filter refused CN=bob");

        assertCountedAndLogged(alice, "refused CN=bob");
        assertThat(bob.stats().connections()).isEmpty();
        assertGetsThrough(bind(alice), bind(tlsNode(SERVER)));
    }

    @Test
    void itIsAskedAgainAtAResume() throws IOException {
        AtomicBoolean welcome = new AtomicBoolean(true);
        RdsNode serverNode = nodes.node(builder -> builder.tls(() -> SERVER).peerFilter(peer -> welcome.get()));
        RdsSocket server = bind(serverNode);
        RdsSocket alice = bind(tlsNode(ALICE));
        assertGetsThrough(alice, server);

        welcome.set(false);
        serverNode.resetLinks();
        Nodes.send(alice, addressOf(server), "held back");
        assertCountedAndLogged(serverNode, "refused CN=alice");
        assertThat(serverNode.stats().counter("datagrams_received")).isOne();

        welcome.set(true);
        assertThat(Nodes.receive(server).text()).isEqualTo("held back");
    }

    @Test
    void withoutTlsItSeesTheAddressAlone() throws IOException {
        RdsNode serverNode = nodes.node(builder -> builder.peerFilter(
                peer -> peer.certificates().isEmpty() && peer.address().equals(INSIDE.getAddress())));
        RdsSocket server = bind(serverNode);

        assertThat(rejectionOf(nodes.node(this::patient), addressOf(server))).contains("refused 127.0.0.1");

        assertGetsThrough(bind(nodes.node(), INSIDE), server);
    }

    @Test
    void anExceptionRefuses() throws IOException {
        RdsNode server = nodes.node(builder -> builder.peerFilter(peer -> {
            throw new IllegalStateException("the directory is down");
        }));

        assertThat(rejectionOf(nodes.node(this::patient), addressOf(bind(server))))
                .contains("the peer filter failed")
                .doesNotContain("directory");

        assertCountedAndLogged(server, "the directory is down");
    }

    @Test
    void aSlowCallHoldsUpNeitherLinksNorOtherHandshakes() throws IOException {
        CompletableFuture<Boolean> verdict = new CompletableFuture<>();
        AtomicReference<InetAddress> waiting = new AtomicReference<>();
        RdsSocket server = bind(nodes.node(builder -> patient(builder).peerFilter(peer -> {
            if (!peer.address().equals(INSIDE.getAddress())) {
                return true;
            }
            waiting.set(peer.address());
            return verdict.join();
        })));

        Nodes.send(bind(nodes.node(this::patient), INSIDE), addressOf(server), "vetted");
        Await.until("the filter to be waiting", () -> waiting.get() != null);
        assertGetsThrough(bind(nodes.node()), server);

        verdict.complete(true);
        assertThat(Nodes.receive(server).text()).isEqualTo("vetted");
    }

    @Test
    void theLinuxDialectsCannotHaveOne() {
        assertThatIllegalArgumentException()
                .isThrownBy(RdsNode.builder().transport(Transport.LINUX_TCP).peerFilter(peer -> true)::build)
                .withMessageContaining("use an allow list");
    }

    @Test
    void aDiallerOutsideTheAllowListIsRefused() throws IOException {
        RdsNode serverNode = nodes.node(builder -> builder.allowList("127.0.0.4/30"));
        RdsSocket server = bind(serverNode);

        assertThat(rejectionOf(nodes.node(this::patient), addressOf(server)))
                .isEqualTo("the peer rejected us: the address 127.0.0.1 is not on the allow list");

        assertCountedAndLogged(serverNode, "127.0.0.1 is not on the allow list");
        assertGetsThrough(bind(nodes.node(), INSIDE), server);
    }

    @Test
    void theAllowListComesBeforeTls() throws IOException {
        AtomicBoolean asked = new AtomicBoolean();
        RdsSocket server =
                bind(nodes.node(builder -> builder.allowList("127.0.0.5").tls(() -> {
                    asked.set(true);
                    return SERVER;
                })));

        assertThat(rejectionOf(tlsNode(ALICE), addressOf(server))).contains("is not on the allow list");

        assertThat(asked).isFalse();
        assertGetsThrough(bind(tlsNode(ALICE), INSIDE), server);
    }

    @Test
    void anAddressOutsideTheAllowListIsNotDialled() throws IOException {
        AtomicBoolean reached = new AtomicBoolean();
        RdsNode outsider = nodes.node(builder -> builder.peerFilter(peer -> !reached.getAndSet(true)));
        RdsNode sender = nodes.node(builder -> patient(builder).allowList("127.0.0.5"));

        assertThat(rejectionOf(sender, addressOf(bind(outsider))))
                .isEqualTo("the address 127.0.0.1 is not on the allow list");

        assertCountedAndLogged(sender, "not on the allow list");
        assertGetsThrough(bind(sender), bind(nodes.node(), INSIDE));
        assertThat(reached).isFalse();
    }

    private static boolean is(PeerIdentity peer, String subject) {
        return peer.certificates().get(0).getSubjectX500Principal().getName().equals(subject);
    }
}
