package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.queue.Message;
import org.jspecify.annotations.Nullable;

/** One numbered message that has not been acknowledged: a whole {@link Message}, or a part of a large one. */
public final class Piece {
    /** Null if nobody cares for its fate: its datagram was given up, or it only marks a place in the link. */
    @Nullable
    FlowCursor cursor;

    @Nullable
    Message message;

    long sequence;
    int offset;
    int length;
    long sentNanos;

    /** What the connection had sent in all when this had left, and how much of that was unacknowledged. */
    long sentBytes;

    long aheadBytes;

    /** The next of its flow, or of the spare ones. */
    @Nullable
    Piece next;

    private Piece() {}

    /** The datagrams that it completes. */
    public int datagrams() {
        return message != null && isLast() ? message.datagrams() : 0;
    }

    public int payloadBytes() {
        return message != null && message.isPacked() ? message.payloadBytes() : length;
    }

    public long sequence() {
        return sequence;
    }

    /** Whether its ack means that a datagram was delivered. */
    boolean isLast() {
        return message != null && offset + length == message.length();
    }

    /** An engine's spare pieces, which keep a steady stream from allocating. */
    static final class Pool {
        private static final int MAX_SPARE = 4096;

        private @Nullable Piece spare;
        private int count;

        /** Makes sure that the next {@link #take} allocates nothing. */
        void prepare() {
            if (spare == null) {
                recycle(new Piece());
            }
        }

        Piece take() {
            Piece piece = requireNonNull(spare);
            spare = piece.next;
            piece.next = null;
            count--;
            return piece;
        }

        void recycle(Piece piece) {
            if (count < MAX_SPARE) {
                piece.cursor = null;
                piece.message = null;
                piece.next = spare;
                spare = piece;
                count++;
            }
        }
    }
}
