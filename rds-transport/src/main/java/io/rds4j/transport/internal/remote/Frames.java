package io.rds4j.transport.internal.remote;

import static java.nio.ByteOrder.BIG_ENDIAN;

import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.core.OutgoingFrame;
import io.rds4j.transport.internal.wire.Kind;
import java.net.ProtocolException;
import org.agrona.DirectBuffer;

/**
 * The start of every remote-memory frame's payload, big-endian. See {@link Request} and {@link Lease} for what follows.
 *
 * <pre>
 * 0 type (1) | 1 status, or a request's flags (1) | 2 zero (6) | 8 number (8)
 * </pre>
 */
final class Frames {
    static final int PREFIX_BYTES = 16;

    /** How many requests may be unanswered on a link, which bounds what the owner has to remember. */
    static final int WINDOW = 32;

    /** Requests, whose number names their operation. */
    static final int READ = 1;

    static final int WRITE = 2;
    static final int ADD = 3;
    static final int SWAP = 4;

    /** Answers the link's request of this number, counted from 1. Those that were skipped are writes, and done. */
    static final int REPLY = 16;

    /** From the owner: give back the lease that came in the reply of this number. */
    static final int RECALL = 17;

    /** To the owner: no request uses the lease of this number, or ever will. */
    static final int RELEASE = 18;

    private static final int STATUS = 1;
    private static final int NUMBER = 8;

    private Frames() {}

    static int type(DirectBuffer payload, int offset) {
        return Byte.toUnsignedInt(payload.getByte(offset));
    }

    static int status(DirectBuffer payload, int offset) {
        return Byte.toUnsignedInt(payload.getByte(offset + STATUS));
    }

    static long number(DirectBuffer payload, int offset) {
        return payload.getLong(offset + NUMBER, BIG_ENDIAN);
    }

    static void putPrefix(Chunk chunk, int type, int status, long number) {
        putLong(chunk, 0, (long) type << 56 | (long) status << 48);
        putLong(chunk, NUMBER, number);
    }

    static void putLong(Chunk chunk, int position, long value) {
        chunk.buffer().putLong(chunk.offset() + position, value, BIG_ENDIAN);
    }

    /** Makes the first {@code length} bytes of the chunk the next frame. The link takes a reference of its own. */
    static void send(Chunk chunk, int length, OutgoingFrame frame) {
        frame.begin(chunk, length).kind(Kind.MEMORY);
    }

    static void require(boolean condition, String otherwise) throws ProtocolException {
        if (!condition) {
            throw new ProtocolException("the peer sent " + otherwise);
        }
    }
}
