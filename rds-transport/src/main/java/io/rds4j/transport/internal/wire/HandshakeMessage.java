package io.rds4j.transport.internal.wire;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The messages of the handshake, in the order in which they appear. {@link HandshakeCodec} has their bytes.
 *
 * <p>A dial first learns who answers. Only then does it choose a connection, new or old, and then a fabric.
 */
public sealed interface HandshakeMessage {
    /** The newest protocol version that this release speaks. */
    int NEWEST_VERSION = 2;

    /** The oldest, which must stay 1 for as long as nodes of the first release exist. */
    int OLDEST_VERSION = 1;

    /** The least depth. With 16, neither end could gather the 16 used buffers that it takes to grant any. */
    int MIN_DEPTH = 32;

    /**
     * What each end says of itself.
     *
     * @param depth receive buffers for a TCP link; the smaller offer wins
     * @param frameBytes payload per frame for a TCP link; the smaller offer wins
     * @param heartbeatMillis how often it wants a sign of life while a message of its own is arriving
     * @param fabrics bit n is set if it is willing to use the fabric with code n
     */
    record Terms(UUID node, int depth, int frameBytes, int heartbeatMillis, int fabrics) {}

    /**
     * Where a node really is, whatever NAT or a relay makes of it.
     *
     * @param networkId the same for all processes that share a loopback interface
     * @param ip its own end of the TCP connection
     */
    record Home(long networkId, InetAddress ip) {}

    /** What each end adds to its terms from version 2 on. */
    record Profile(String name, Home home) {}

    /** From the dialler. It has a profile if its newest version is 2 or more. */
    record Hello(
            int oldestVersion,
            int newestVersion,
            Terms terms,
            @Nullable Profile profile) implements HandshakeMessage {}

    /** From the acceptor: which node answered, and at which of its addresses. A relay may have hidden both. */
    record Welcome(
            int version,
            Terms terms,
            InetSocketAddress address,
            @Nullable Profile profile) implements HandshakeMessage {}

    /**
     * From the dialler: make this the link of a connection.
     *
     * @param create whether the acceptor may open the connection if it does not know it
     * @param fromOpener whether the sender is the end that opened the connection
     * @param ack the last message that the sender has delivered, which no older link can change any more
     */
    record Attach(long connectionId, UUID token, boolean create, boolean fromOpener, long linkNumber, long ack)
            implements HandshakeMessage {}

    /** From the acceptor, with its own exact ack. */
    record Attached(long ack) implements HandshakeMessage {}

    /** From the acceptor: it has no such connection. */
    record Forgotten() implements HandshakeMessage {}

    /** From the acceptor: the connection has seen a link with a number as high or higher. */
    record Superseded(long linkNumber) implements HandshakeMessage {}

    /** From either end: it will not talk to the other, for a reason that people can read. */
    record Rejected(String reason) implements HandshakeMessage {}

    /** From the dialler: let us try this fabric. */
    @SuppressWarnings("ArrayRecordComponent") // Opaque, and never compared.
    record Offer(int fabric, byte[] details) implements HandshakeMessage {}

    /** From the acceptor, which has done its part. */
    @SuppressWarnings("ArrayRecordComponent") // Opaque, and never compared.
    record Answer(byte[] details) implements HandshakeMessage {}

    /** From the acceptor, which cannot use the fabric on offer. */
    record Declined(String reason) implements HandshakeMessage {}

    /** From the dialler, last of all: frames follow on this fabric. */
    record Commit(int fabric, String reason) implements HandshakeMessage {}
}
