package io.rds4j;

import static io.rds4j.Nodes.bind;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rds4j.fixtures.Await;
import io.rds4j.transport.internal.wire.HandshakeCodec;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.UUID;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A scripted peer opens a connection, and then comes back for it. */
class TlsResumeTest extends TlsTestSupport {
    private static final UUID NODE = new UUID(1, 1);
    private static final UUID TOKEN = new UUID(2, 2);

    private RdsNode serverNode;
    private RdsSocket server;
    private long linkNumber = 1;

    @BeforeEach
    void startServer() throws IOException {
        serverNode = tlsNode(SERVER);
        server = bind(serverNode);
    }

    @Test
    void theWrongTokenIsRefused() throws IOException {
        open("CN=alice", null);

        assertRefused(attach(fresh("CN=alice", null), new UUID(2, 3)), "wrong token");
        assertThat(attach(fresh("CN=alice", null), TOKEN)).isInstanceOf(HandshakeMessage.Attached.class);
    }

    @Test
    void theRightTokenFromAnotherPrincipalIsRefused() throws IOException {
        open("CN=alice", null);

        assertRefused(attach(fresh("CN=bob", null), TOKEN), "another principal than CN=bob");
        assertThat(attach(fresh("CN=alice", null), TOKEN)).isInstanceOf(HandshakeMessage.Attached.class);
    }

    @Test
    void workloadsThatShareASubjectAreDifferentPrincipals() throws IOException {
        open("O=mesh", "spiffe://mesh/orders");

        assertRefused(attach(fresh("O=mesh", "spiffe://mesh/billing"), TOKEN), "spiffe://mesh/billing");
        assertThat(attach(fresh("O=mesh", "spiffe://mesh/orders"), TOKEN))
                .isInstanceOf(HandshakeMessage.Attached.class);
    }

    @Test
    void aTlsTicketIsNoSubstituteForACertificate() throws IOException {
        SSLContext remembersTickets = fresh("CN=alice", null);
        assertThat(attach(remembersTickets, TOKEN)).isInstanceOf(HandshakeMessage.Attached.class);
        long firstMillis = System.currentTimeMillis();
        Await.until("the clock to move", () -> System.currentTimeMillis() > firstMillis);

        assertThatIOException().isThrownBy(() -> attach(remembersTickets, TOKEN));

        assertCountedAndLogged(serverNode, "resumed an old TLS session");
    }

    private void open(String subject, String uri) throws IOException {
        assertThat(attach(fresh(subject, uri), TOKEN)).isInstanceOf(HandshakeMessage.Attached.class);
    }

    private void assertRefused(HandshakeMessage reply, String cause) throws IOException {
        assertThat(reply)
                .isInstanceOfSatisfying(
                        HandshakeMessage.Rejected.class,
                        rejected -> assertThat(rejected.reason()).contains(cause));
        assertCountedAndLogged(serverNode, cause);
        assertGetsThrough(bind(tlsNode(BOB)), server);
    }

    private static SSLContext fresh(String subject, String uri) {
        return AUTHORITY.context(AUTHORITY.issueWithUri(subject, uri));
    }

    private HandshakeMessage attach(SSLContext context, UUID token) throws IOException {
        try (SSLSocket socket =
                (SSLSocket) context.getSocketFactory().createSocket(server.getLocalAddress(), server.getLocalPort())) {
            socket.setSoTimeout((int) Await.DEADLINE.toMillis());
            HandshakeMessage.Terms terms = new HandshakeMessage.Terms(NODE, 256, 65_536, 1_000, 1);
            assertThat(ask(
                            socket,
                            new HandshakeMessage.Hello(
                                    HandshakeMessage.OLDEST_VERSION, HandshakeMessage.NEWEST_VERSION, terms, null)))
                    .isInstanceOf(HandshakeMessage.Welcome.class);
            boolean create = linkNumber == 1;
            linkNumber += 2;
            return ask(socket, new HandshakeMessage.Attach(7, token, create, true, linkNumber, 0));
        }
    }

    private static HandshakeMessage ask(SSLSocket socket, HandshakeMessage question) throws IOException {
        ByteBuffer out = HandshakeCodec.encode(question);
        socket.getOutputStream().write(out.array(), out.arrayOffset(), out.limit());
        DataInputStream in = new DataInputStream(socket.getInputStream());
        ByteBuffer reply = ByteBuffer.allocate(HandshakeCodec.PREFIX_BYTES + HandshakeCodec.MAX_BODY_BYTES);
        in.readFully(reply.array(), 0, HandshakeCodec.PREFIX_BYTES);
        int bytes = HandshakeCodec.messageBytes(reply);
        in.readFully(reply.array(), HandshakeCodec.PREFIX_BYTES, bytes - HandshakeCodec.PREFIX_BYTES);
        return HandshakeCodec.decode(reply.limit(bytes));
    }
}
