package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.wire.HandshakeMessage;
import org.jspecify.annotations.Nullable;

/**
 * What the first handshake of a connection has told of the peer, besides who it is.
 *
 * @param version the wire version that both speak
 * @param name what its operator calls it; empty in version 1
 * @param home its own network and address, which NAT and relays do not change; null in version 1
 * @param direct whether we see it under its own address, so that it really listens where its datagrams seem to come from
 */
public record PeerProfile(int version, String name, HandshakeMessage.@Nullable Home home, boolean direct) {
    /** A peer that says nothing of itself. */
    public static final PeerProfile PLAIN = new PeerProfile(1, "", null, true);

    /** Whether it knows pieces, grants, socket ids and news of ports. */
    public boolean takesPieces() {
        return version >= 2;
    }

    boolean hasSameHomeAs(PeerProfile other) {
        return home != null && home.equals(other.home);
    }
}
