package io.rds4j;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/** The report of one datagram that {@code send} accepted and that is not known to have been delivered. */
public interface Undelivered {
    /** Where it was sent. */
    InetSocketAddress destination();

    /** A copy of its bytes, which is yours to keep or send again. */
    ByteBuffer payload();

    /** Why the sender gave up. */
    Reason reason();

    /** False if it certainly did not arrive. True if it may have, at most once and possibly late. */
    boolean mayHaveArrived();

    /** The reason in words, for people. */
    String detail();

    /** Why a sender gives up. Later releases may add reasons. */
    enum Reason {
        /** The destination neither acknowledged nor paused us for the whole delivery timeout. */
        TIMED_OUT,

        /** The application called {@link RdsSocket#cancelSentTo}. */
        CANCELLED,

        /** The socket was closed or the JVM exited, and lingering did not help. */
        CLOSED,

        /** The peer restarted, vanished or forgot the connection before it had acknowledged. */
        PEER_LOST,

        /** The datagram is larger than the receiving node accepts. */
        TOO_LARGE,

        /** One of the two nodes will not talk to the other: because of its certificate, address or settings. */
        REJECTED
    }
}
