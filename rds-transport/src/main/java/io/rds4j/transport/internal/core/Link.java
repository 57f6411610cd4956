package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import org.agrona.DirectBuffer;

/**
 * One attempt to carry a connection. It turns messages into frames and back, and is never repaired: after any
 * exception its owner closes it and sets up another.
 */
public interface Link {
    /** Takes what has arrived, without blocking, and tells whether there was anything. */
    boolean poll() throws IOException;

    /** Sends what its owner has ready, as far as it can without blocking. */
    void transmit() throws IOException;

    /**
     * Asks to have the owner woken for the next event, as nobody will poll until then.
     *
     * @return false if there is work already, so that the caller must poll again instead of sleeping
     */
    boolean arm() throws IOException;

    /** Whether a fruitless {@link #poll} costs no system call. */
    boolean pollsCheaply();

    /** Has the owner's ack reach the peer after {@code delayNanos} at the latest, and sooner if a frame leaves. */
    void acknowledgeWithin(long delayNanos);

    /** Sends no more of a message that is partly out, because the peer has refused it. */
    void abandonMessage();

    /** How full the link is. */
    Usage usage();

    /** Ends the link and releases what it holds. Its owner hears no more from it. */
    void close();

    /** Credits and send-ring slots, for statistics. */
    record Usage(int sendCredits, int slotsInUse, int slots) {}

    /** The connection, as its link sees it. */
    interface Owner {
        /** Fills in the next control frame, if one is waiting. Its payload fits one frame. */
        boolean nextControl(OutgoingFrame control) throws IOException;

        /** Numbers the next message and fills it in, if one is waiting. */
        boolean nextMessage(OutgoingFrame message) throws IOException;

        /** Whether either of the two above might have something. */
        boolean hasOutgoing();

        /** The last message delivered, which every outgoing frame repeats. */
        long ack();

        /** A frame has arrived, of any kind. The payload is lent for the call, and the peer may still be writing it. */
        void onFrame(Header header, DirectBuffer payload, int offset, int length) throws IOException;

        /** Part of a frame has arrived: the link is slow, not silent. */
        void onPartialFrame();

        /** The link wants {@link Link#transmit} called, for reasons of its own. */
        void requestTransmit();
    }
}
