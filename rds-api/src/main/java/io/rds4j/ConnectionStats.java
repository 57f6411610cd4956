package io.rds4j;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.UUID;

/** A connection to another node at one moment. It outlives the links that carry it. */
public interface ConnectionStats {
    /** The node at the other end. */
    UUID peerNode();

    /** Our end's address. */
    InetAddress localAddress();

    /** The other end's address. */
    InetAddress remoteAddress();

    /** The peer's sockets that are reached over it. */
    List<InetSocketAddress> destinations();

    /** Those of its destinations whose readers have paused us. */
    List<InetSocketAddress> pausedDestinations();

    /** Whether it has a link. */
    boolean isUp();

    /** What carries the present link, or carried the last. {@link Transport#AUTO} until there has been one. */
    Transport transport();

    /** Why that transport and no better one, in words. */
    String transportReason();

    /** Frames that the peer has room for. */
    int sendCredits();

    /** Frames in the send ring. */
    int sendRingUsed();

    /** Bytes that the peer has not acknowledged, sent or not. */
    long pendingBytes();
}
