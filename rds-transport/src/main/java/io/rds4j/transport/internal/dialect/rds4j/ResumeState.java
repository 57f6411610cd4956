package io.rds4j.transport.internal.dialect.rds4j;

import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What lets the two ends of a connection recognise each other on a new link, and agree on which link is the newest. */
public final class ResumeState {
    /** Far more links than any connection sees, and far from overflow. */
    private static final long MAX_LINK_NUMBER = 1L << 60;

    private final long id;
    private final UUID token;
    private final @Nullable Opening opening;
    private long highestLinkNumber;
    private boolean knownToPeer;
    private @Nullable Handshake attempt;

    /**
     * How we dialled a connection that we opened.
     *
     * @param boundIp the address that we dialled from, or null if we left that to the operating system
     * @param answeringIp the peer's own name for the address that it answered at
     */
    record Opening(@Nullable InetAddress boundIp, InetAddress answeringIp) {}

    /** Without an {@code opening}, the peer opened the connection. */
    public ResumeState(long id, UUID token, @Nullable Opening opening) {
        this.id = id;
        this.token = token;
        this.opening = opening;
        knownToPeer = opening == null;
    }

    @Nullable
    Opening opening() {
        return opening;
    }

    /** A node that talks to itself holds both ends, so the role is part of the name. */
    boolean isNamedBy(HandshakeMessage.Attach attach) {
        return id == attach.connectionId() && attach.fromOpener() == (opening == null);
    }

    /** Takes the same time wherever the tokens differ. */
    boolean hasToken(UUID other) {
        return ((token.getMostSignificantBits() ^ other.getMostSignificantBits())
                        | (token.getLeastSignificantBits() ^ other.getLeastSignificantBits()))
                == 0;
    }

    /** Begins our own attempt. The opener's numbers are the odd ones, so when both ends dial at once it wins. */
    HandshakeMessage.Attach propose(Handshake handshake, long ack) {
        attempt = handshake;
        highestLinkNumber = (highestLinkNumber / 2 + 1) * 2 + (opening == null ? 0 : 1);
        return new HandshakeMessage.Attach(id, token, !knownToPeer, opening != null, highestLinkNumber, ack);
    }

    /** Notes a link number of the peer's, and tells whether it is the newest. An older link's ack may be stale. */
    boolean observe(long linkNumber) throws ProtocolException {
        if (linkNumber > MAX_LINK_NUMBER) {
            throw new ProtocolException("the peer sent link number " + linkNumber);
        }
        knownToPeer = true;
        boolean newest = linkNumber > highestLinkNumber;
        highestLinkNumber = Math.max(highestLinkNumber, linkNumber);
        return newest;
    }

    long highestLinkNumber() {
        return highestLinkNumber;
    }

    boolean isKnownToPeer() {
        return knownToPeer;
    }

    void markKnownToPeer() {
        knownToPeer = true;
    }

    boolean hasAttempt() {
        return attempt != null;
    }

    /** Gives up the attempt under way, if any, in favour of the peer's newer one. */
    void replaceAttempt(Handshake handshake) {
        abortAttempt();
        attempt = handshake;
    }

    void abortAttempt() {
        if (attempt != null) {
            attempt.fail(Dial.Outcome.ANSWERED);
        }
    }

    void onAttemptEnded() {
        attempt = null;
    }
}
