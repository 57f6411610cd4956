package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.transport.internal.security.Gate;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** More clients call than the server has workers for. A server asks for its context once for each handshake it computes. */
class TlsCrowdTest {
    private static final int CROWD = 3 * Gate.THREADS;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final CompletableFuture<SSLContext> heldBack = new CompletableFuture<>();
    private final AtomicInteger computed = new AtomicInteger();

    @AfterEach
    void freeTheWorkers() {
        heldBack.complete(TlsTestSupport.SERVER);
    }

    @Test
    void eachHandshakeIsComputedOnceAndALinkThatIsUpWorksMeanwhile() throws IOException {
        RdsNode serverNode = nodes.node(builder -> builder.handshakeTimeout(Await.DEADLINE)
                .tls(() -> computed.getAndIncrement() == 0 ? TlsTestSupport.SERVER : heldBack.join()));
        RdsSocket server = Nodes.bind(serverNode);
        RdsSocket early = Nodes.bind(nodes.node(builder -> builder.tls(() -> TlsTestSupport.BOB)));
        TlsTestSupport.assertGetsThrough(early, server);

        callAsACrowd(server);
        Await.until("every worker to be busy", () -> computed.get() == 1 + Gate.THREADS);
        TlsTestSupport.assertGetsThrough(early, server);
        freeTheWorkers();

        assertAllGetThrough(server);
        assertThat(computed).hasValue(1 + CROWD);
        assertThat(serverNode.stats().counter("handshakes_abandoned")).isZero();
    }

    @Test
    void thoseWhoWouldFinishTooLateCostNoCryptographyAndComeBack() throws IOException {
        RdsNode serverNode = nodes.node(
                builder -> builder.handshakeTimeout(Duration.ofSeconds(2)).tls(() -> {
                    computed.incrementAndGet();
                    return heldBack.join();
                }));
        RdsSocket server = Nodes.bind(serverNode);

        callAsACrowd(server);
        Await.until(
                "the crowd to be turned away",
                () -> computed.get() >= Gate.THREADS && serverNode.stats().counter("handshakes_abandoned") >= CROWD);

        assertThat(computed).hasValue(Gate.THREADS);
        freeTheWorkers();
        assertAllGetThrough(server);
        assertThat(serverNode.stats().counter("handshakes_rejected")).isZero();
    }

    /** Each local address has a connection of its own. */
    private void callAsACrowd(RdsSocket server) throws IOException {
        RdsNode crowd =
                nodes.node(builder -> builder.handshakeTimeout(Await.DEADLINE).tls(() -> TlsTestSupport.ALICE));
        for (int i = 0; i < CROWD; i++) {
            RdsSocket client = Nodes.bind(crowd, new InetSocketAddress("127.0.1." + (i + 1), 0));
            Nodes.send(client, Nodes.addressOf(server), "client " + i);
        }
    }

    private static void assertAllGetThrough(RdsSocket server) throws IOException {
        Set<String> heard = new HashSet<>();
        for (int i = 0; i < CROWD; i++) {
            heard.add(Nodes.receive(server).text());
        }
        assertThat(heard).hasSize(CROWD);
    }
}
