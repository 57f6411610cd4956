package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.queue.Failure;
import java.net.ProtocolException;
import org.agrona.DirectBuffer;

/** Frames that take turns with a link's messages, but have no number: they end with the link and are never resent. */
public interface Sideband {
    /** Whether {@link #next} might have something. */
    boolean hasOutgoing();

    /** Fills in the next frame, if one is waiting. */
    boolean next(OutgoingFrame frame);

    /** The payload is lent for the call, and the peer may still be writing it. */
    void onFrame(DirectBuffer payload, int offset, int length) throws ProtocolException;

    /** The link has been closed. */
    void onLinkLost(String reason);

    /** Makes a link's sideband, when either end first needs it. */
    interface Factory {
        Sideband open(Connection connection, Link link);
    }

    /** Work that waits for a flow's destination as a backlog does, with its dials and timeouts, but uses a sideband. */
    interface Client {
        /** The destination can be reached over this sideband. It is told again whenever that may have changed. */
        void onReachable(Sideband sideband);

        /** Whether a datagram of the flow relies on following its work over the present connection. */
        default boolean holdsRoute() {
            return false;
        }

        /** The flow has given up, or its socket has closed. The rider must end all its work and get off. */
        void onGivenUp(Failure failure);
    }
}
