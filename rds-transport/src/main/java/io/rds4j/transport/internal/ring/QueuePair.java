package io.rds4j.transport.internal.ring;

import io.rds4j.transport.internal.wire.HandshakeMessage;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What a fabric provides, in the terms of verbs: a reliable, ordered carrier of frames. It knows nothing of credits,
 * sequence numbers or acks.
 *
 * <p>It starts with {@link #depth} receives posted at both ends. One thread at a time calls it, not always the same
 * one, and no call waits for the peer. After any exception only {@link #close} is called.
 */
public interface QueuePair {
    /** The least depth. */
    int MIN_DEPTH = HandshakeMessage.MIN_DEPTH;

    /** The most payload that a frame can carry. */
    int MAX_FRAME_BYTES = 64 * 1024;

    /** Receive buffers at each end. At most that many sends are outstanding. */
    int depth();

    /** Payload bytes per frame, besides the header: the same at both ends, and enough for a congestion map. */
    int frameBytes();

    /**
     * Posts {@code count} requests, from {@code first} along {@link WorkRequest#next}, in one call. They and their
     * payloads stay untouched until one of them or a later request has completed.
     */
    void postSends(WorkRequest first, int count) throws IOException;

    /** Whether it has a work request for a lone ack, besides the {@link #depth} of the ring. */
    default boolean hasAckRequest() {
        return false;
    }

    /** Posts a header through that request, after all earlier sends. The next must wait for {@link Completions#onAckSent}. */
    default void postAck(Header header) throws IOException {
        throw new UnsupportedOperationException("its acks take a slot of the ring");
    }

    /** Reposts the {@code count} oldest receive buffers that have been used. It never waits for memory. */
    void postReceives(int count) throws IOException;

    /** Carries on with sends that had to wait, and reports the signalled ones that are done. Cheap when none is. */
    void pollSends(Completions completions) throws IOException;

    /** Reports a bounded batch of arrivals, and tells whether there was any. */
    boolean pollReceives(Completions completions) throws IOException;

    /**
     * Asks for one wake-up when a solicited frame arrives, the link fails, or a send can go on or is done, including
     * sends that are posted after this call.
     *
     * @return false if there is something to poll already
     */
    boolean arm() throws IOException;

    /** Whether a fruitless poll costs no system call. */
    boolean pollsCheaply();

    /** Its one-sided operations, if the fabric has them. */
    default @Nullable Adapter adapter() {
        return null;
    }

    /** Ends the link. Once this returns, the fabric never again touches a request or its payload. */
    void close();

    /** Receives what a poll finds. It may call {@link QueuePair#postReceives}, and nothing else. */
    interface Completions {
        /** The signalled request with this {@link WorkRequest#id} is done, and so is every earlier one. */
        void onSent(long id);

        /** The request of {@link QueuePair#postAck} is free again. */
        default void onAckSent() {}

        /** A frame, header first, has used one receive buffer. The bytes are unchecked, and lent for the call. */
        void onReceived(DirectBuffer frame, int offset, int length) throws IOException;

        /** Bytes have arrived that do not make a whole frame yet. */
        void onPartialFrame();
    }
}
