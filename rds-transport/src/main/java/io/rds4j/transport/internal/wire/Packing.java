package io.rds4j.transport.internal.wire;

import java.net.ProtocolException;
import java.nio.ByteOrder;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/** The payload of a packed message: one or more datagrams, each behind its 4-byte big-endian length. */
public final class Packing {
    public static final int PREFIX_BYTES = Integer.BYTES;

    /** The largest packed message. */
    public static final int MAX_BYTES = 64 * 1024;

    /** A datagram of this size or more is never packed. Every node accepts all that are smaller. */
    public static final int ALONE_BYTES = MAX_BYTES / 4;

    private Packing() {}

    public static void putLength(MutableDirectBuffer buffer, int offset, int length) {
        buffer.putInt(offset, length, ByteOrder.BIG_ENDIAN);
    }

    public static int lengthAt(DirectBuffer buffer, int offset) {
        return buffer.getInt(offset, ByteOrder.BIG_ENDIAN);
    }

    /** Counts the datagrams of a message from a peer, and checks that they fill it exactly. */
    public static int count(DirectBuffer buffer, int offset, int messageBytes) throws ProtocolException {
        int end = offset + messageBytes;
        int position = offset;
        int datagrams = 0;
        do {
            int roomBytes = end - position - PREFIX_BYTES;
            int length = roomBytes < 0 ? -1 : lengthAt(buffer, position);
            if (length < 0 || length > roomBytes) {
                throw new ProtocolException("a packed datagram runs past the end of its message");
            }
            // Through a run of equal lengths the next position is known before its load returns, so the loads overlap.
            int strideBytes = PREFIX_BYTES + length;
            do {
                position += strideBytes;
                datagrams++;
            } while (end - position >= strideBytes && lengthAt(buffer, position) == length);
        } while (position < end);
        return datagrams;
    }
}
