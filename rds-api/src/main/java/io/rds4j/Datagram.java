package io.rds4j;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.UUID;

/** A received datagram, lent to a {@link DatagramHandler} for the length of its call. */
public interface Datagram {
    /**
     * The bytes, read-only and not copied. Copy what you keep: the memory is reused after the call.
     *
     * @throws IllegalStateException if the call has returned
     */
    ByteBuffer payload();

    /** Where it came from, and where a reply should go. */
    InetSocketAddress source();

    /**
     * An address that means this very socket of this very node. What is sent to it never reaches a successor at the same
     * {@link #source}, and is reported as {@link Undelivered.Reason#PEER_LOST} instead. It stays valid after the call,
     * and is a good map key. What is sent to it is not ordered with what is sent to the source.
     */
    default SocketAddress sender() {
        return source();
    }

    /** The sending node, which changes when the sender restarts. */
    UUID sourceNode();

    /** What the sending node proved under TLS, its own certificate first. Empty without TLS. */
    List<X509Certificate> sourceCertificates();

    /** Whether the sender gave up on datagrams before this one. */
    boolean followsGap();
}
