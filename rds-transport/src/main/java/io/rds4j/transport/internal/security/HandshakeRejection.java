package io.rds4j.transport.internal.security;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.security.tls.PeerAlertException;
import io.rds4j.transport.internal.security.tls.PlainTextException;
import io.rds4j.transport.internal.wire.HandshakeCodec;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** One end will not talk to the other because of who it is, which is settled before our own handshake begins. */
public final class HandshakeRejection extends IOException {
    private static final long serialVersionUID = 1;
    private static final String CERTIFICATE_REMEDY =
            ". Each node needs TLS 1.3 and a valid certificate that the other trusts";

    private final String reason;
    private final @Nullable String notice;
    private final boolean byPeer;

    private HandshakeRejection(String reason, @Nullable String notice, boolean byPeer) {
        super(reason);
        this.reason = reason.replaceAll("\\p{Cc}", " "); // It may quote a certificate, and ends up in our log.
        this.notice = notice;
        this.byPeer = byPeer;
    }

    /** Ours, for a reason that the peer may know. */
    static HandshakeRejection told(String reason) {
        return new HandshakeRejection(reason, reason, false);
    }

    /** Ours, because application code threw. What it threw is none of the peer's business. */
    static HandshakeRejection broken(String culprit, Throwable thrown) {
        return new HandshakeRejection(culprit + " failed: " + thrown, culprit + " failed there: see its log", false);
    }

    /** Either end's, and an alert has said so already. */
    public static HandshakeRejection of(SSLException failure) {
        Throwable root = failure.getCause();
        while (root != null && root.getCause() != null) {
            root = root.getCause();
        }
        return new HandshakeRejection(
                "TLS failed: " + failure.getMessage() + (root == null ? "" : " (" + root + ")") + CERTIFICATE_REMEDY,
                null,
                failure instanceof PeerAlertException);
    }

    /** A peer without TLS is told in plain text, and so is one that is turned away before TLS begins. */
    public static HandshakeRejection of(PlainTextException plain) {
        ByteBuffer received = plain.received();
        try {
            if (received.remaining() >= HandshakeCodec.PREFIX_BYTES
                    && HandshakeCodec.messageBytes(received) == received.remaining()
                    && HandshakeCodec.decode(received) instanceof HandshakeMessage.Rejected rejected) {
                return new HandshakeRejection(rejected.reason() + " (said in plain text)", null, true);
            }
        } catch (ProtocolException anotherProgram) {
            // It gets the same answer as a node without TLS.
        }
        return told("TLS is required, and plain text came: turn TLS on at both ends");
    }

    /** What the peer has yet to be told, if anything. */
    public @Nullable String notice() {
        return notice;
    }

    /** Counts and logs it, and returns what a sender should be told. */
    public String record(Engine engine, String peer) {
        if (byPeer) {
            engine.host().log(Level.WARNING, "Peer " + peer + " rejected us: " + reason);
            return "the peer rejected us: " + reason;
        }
        engine.counters().increment(Counter.HANDSHAKES_REJECTED);
        engine.host().log(Level.WARNING, "Rejected peer " + peer + ": " + reason);
        return reason;
    }
}
