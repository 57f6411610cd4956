package io.rds4j.transport.internal.remote;

import static java.nio.ByteOrder.BIG_ENDIAN;

import io.rds4j.transport.internal.buffer.Chunk;
import java.net.ProtocolException;
import java.util.UUID;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One piece of an operation. Each names the whole range, so that the owner refuses all of a bad operation or none, and
 * keeps nothing between two pieces.
 *
 * <pre>
 *  0 prefix (16) | 16 key (16) | 32 offset (8) | 40 length (8) | 48 position (8) | 56 piece length (8)
 * 64 a write's bytes, or an atomic's four operands (32)
 * </pre>
 *
 * @param offset where the operation starts in the grant
 * @param position where the piece starts in the operation
 * @param asksLease whether to check the operation and answer with a lease, instead of carrying it out
 */
record Request(
        long operation,
        Right right,
        UUID key,
        long offset,
        long length,
        long position,
        int pieceBytes,
        @Nullable Atomic atomic,
        boolean asksLease) {

    static final int BYTES = 64;

    private static final int ASKS_LEASE = 1;
    private static final int KEY = 16;
    private static final int OFFSET = 32;
    private static final int LENGTH = 40;
    private static final int POSITION = 48;
    private static final int PIECE_LENGTH = 56;
    private static final int OPERAND_BYTES = 32;

    /** Reads each field once, and checks all that does not depend on the grant. */
    static Request decode(int type, DirectBuffer payload, int start, int payloadBytes, int maxPieceBytes)
            throws ProtocolException {
        boolean isAtomic = type == Frames.ADD || type == Frames.SWAP;
        Frames.require(payloadBytes >= BYTES + (isAtomic ? OPERAND_BYTES : 0), "a memory request that is too short");
        boolean asksLease = (Frames.status(payload, start) & ASKS_LEASE) != 0;
        long length = payload.getLong(start + LENGTH, BIG_ENDIAN);
        long position = payload.getLong(start + POSITION, BIG_ENDIAN);
        long pieceBytes = payload.getLong(start + PIECE_LENGTH, BIG_ENDIAN);
        Frames.require(
                pieceBytes <= maxPieceBytes
                        && isWithin(position, pieceBytes, length)
                        && (!isAtomic
                                || (length == Long.BYTES && position == 0 && (asksLease || pieceBytes == length))),
                "a piece that is not part of its memory operation");
        Request request = new Request(
                Frames.number(payload, start),
                isAtomic ? Right.ATOMIC : type == Frames.READ ? Right.READ : Right.WRITE,
                new UUID(payload.getLong(start + KEY, BIG_ENDIAN), payload.getLong(start + KEY + 8, BIG_ENDIAN)),
                payload.getLong(start + OFFSET, BIG_ENDIAN),
                length,
                position,
                (int) pieceBytes,
                isAtomic ? decodeAtomic(type, payload, start + BYTES) : null,
                asksLease);
        Frames.require(payloadBytes == request.encodedBytes(), "a memory request of the wrong length");
        return request;
    }

    /** Whether a range lies within {@code limit} bytes, whatever the numbers. */
    static boolean isWithin(long offset, long length, long limit) {
        return offset >= 0 && length >= 0 && offset <= limit && length <= limit - offset;
    }

    boolean isLast() {
        return position + pieceBytes == length;
    }

    boolean carriesData() {
        return right == Right.WRITE && !asksLease;
    }

    /** Whether a later reply may stand for its own. */
    boolean needsNoReply() {
        return carriesData() && !isLast();
    }

    int encodedBytes() {
        return BYTES + (atomic != null ? OPERAND_BYTES : carriesData() ? pieceBytes : 0);
    }

    /** Writes all but a write's bytes. */
    void encode(Chunk chunk) {
        int type = right == Right.READ ? Frames.READ : Frames.WRITE;
        if (atomic instanceof Atomic.Add add) {
            type = Frames.ADD;
            putOperands(chunk, add.addend(), add.boundaries(), 0, 0);
        } else if (atomic instanceof Atomic.Swap swap) {
            type = Frames.SWAP;
            putOperands(chunk, swap.expected(), swap.compareMask(), swap.replacement(), swap.swapMask());
        }
        Frames.putPrefix(chunk, type, asksLease ? ASKS_LEASE : 0, operation);
        Frames.putLong(chunk, KEY, key.getMostSignificantBits());
        Frames.putLong(chunk, KEY + 8, key.getLeastSignificantBits());
        Frames.putLong(chunk, OFFSET, offset);
        Frames.putLong(chunk, LENGTH, length);
        Frames.putLong(chunk, POSITION, position);
        Frames.putLong(chunk, PIECE_LENGTH, pieceBytes);
    }

    private static Atomic decodeAtomic(int type, DirectBuffer payload, int start) {
        long first = payload.getLong(start, BIG_ENDIAN);
        long second = payload.getLong(start + 8, BIG_ENDIAN);
        return type == Frames.ADD
                ? new Atomic.Add(first, second)
                : new Atomic.Swap(
                        first,
                        second,
                        payload.getLong(start + 16, BIG_ENDIAN),
                        payload.getLong(start + 24, BIG_ENDIAN));
    }

    private static void putOperands(Chunk chunk, long... operands) {
        for (int i = 0; i < operands.length; i++) {
            Frames.putLong(chunk, BYTES + i * Long.BYTES, operands[i]);
        }
    }
}
