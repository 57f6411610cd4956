package io.rds4j.tools.internal.stress;

import io.rds4j.MemoryKey;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/**
 * A request or an ack of rds-stress, big-endian. With {@code -v} a fixed series follows the header.
 *
 * <pre>
 *  0 sequence (4) | 4 source address (4) | 8 destination address (4) | 12 source port (2) | 14 destination port (2)
 * 16 slot (2) | 18 kind (1) | 19 to 63: zeros, or with -D, unlike Linux: | 20 key (24) | 44 pattern (8)
 * </pre>
 */
final class StressMessage {
    static final int HEADER_BYTES = 63;
    static final byte REQUEST = 1;
    static final byte ACK = 2;

    private static final int KEY_OFFSET = 20;
    private static final int PATTERN_OFFSET = KEY_OFFSET + MemoryKey.BYTES;

    private final ByteBuffer bytes;
    private final ByteBuffer series;

    /** A message to send again and again, which also serves as the model of those received. */
    StressMessage(byte kind, int length) {
        bytes = ByteBuffer.allocateDirect(length).put(18, kind);
        series = bytes.slice(HEADER_BYTES, length - HEADER_BYTES);
        for (int i = 0, value = 11; i < series.limit(); i++) {
            series.put(i, (byte) value);
            value = (41 * (value + 3) + (i + 1) / 256) & 0xFF;
        }
    }

    /** An IPv4 address, or the end of an IPv6 one. */
    static int lowBitsOf(InetAddress address) {
        byte[] raw = address.getAddress();
        return ByteBuffer.wrap(raw).getInt(raw.length - Integer.BYTES);
    }

    static int sequenceOf(ByteBuffer message) {
        return message.getInt(message.position());
    }

    static int sourcePortOf(ByteBuffer message) {
        return message.getChar(message.position() + 12);
    }

    static int slotOf(ByteBuffer message) {
        return message.getChar(message.position() + 16);
    }

    static byte kindOf(ByteBuffer message) {
        return message.get(message.position() + 18);
    }

    static MemoryKey keyOf(ByteBuffer message) {
        return MemoryKey.decode(message.slice(message.position() + KEY_OFFSET, MemoryKey.BYTES));
    }

    static long patternOf(ByteBuffer message) {
        return message.getLong(message.position() + PATTERN_OFFSET);
    }

    /** Bytes 4 to 15, which are the same for all that one task sends to another. */
    static byte[] routeOf(InetSocketAddress from, InetSocketAddress to) {
        return ByteBuffer.allocate(12)
                .putInt(lowBitsOf(from.getAddress()))
                .putInt(lowBitsOf(to.getAddress()))
                .putChar((char) from.getPort())
                .putChar((char) to.getPort())
                .array();
    }

    int length() {
        return bytes.capacity();
    }

    void offerMemory(MemoryKey key, long pattern) {
        bytes.clear().put(KEY_OFFSET, key.encode(), 0, MemoryKey.BYTES).putLong(PATTERN_OFFSET, pattern);
    }

    /** The message, ready to send, until the next call. */
    ByteBuffer fill(int sequence, byte[] route, int slot) {
        return bytes.clear().putInt(0, sequence).put(4, route).putChar(16, (char) slot);
    }

    /** The offset at which a message of this length leaves the series, or -1. */
    int firstWrongByteOf(ByteBuffer message) {
        int wrong =
                message.slice(message.position() + HEADER_BYTES, series.limit()).mismatch(series);
        return wrong < 0 ? -1 : HEADER_BYTES + wrong;
    }
}
