package io.rds4j.transport.internal.wire;

import java.nio.ByteOrder;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A view of the 48-byte RDS header, big-endian. Our dialect's two additions live in what Linux leaves as padding.
 *
 * <pre>
 *  0 sequence (8)     |  8 ack (8)
 * 16 length (4)       | 20 source port (2) | 22 destination port (2)
 * 24 flags (1)        | 25 credit (1)      | 26 kind (1) | 27 marks (1) | 28 zero (2) | 30 checksum (2)
 * 32 extensions (16)
 * </pre>
 *
 * <p>It owns its bytes, so a header that was copied in cannot change while it is being checked.
 */
public final class Header {
    public static final int BYTES = 48;

    /** Flag: the payload is a congestion map. */
    public static final int CONGESTION_MAP = 0x01;

    /** Flag: acknowledge without delay. */
    public static final int ACK_REQUIRED = 0x02;

    /** Flag of Linux's: the message may have been sent before, so test it for a duplicate. */
    public static final int RETRANSMITTED = 0x04;

    /** Mark: the first frame of its message. */
    public static final int FIRST_FRAGMENT = 0x01;

    /** Mark: the sender gave up on datagrams before this message. */
    public static final int FOLLOWS_GAP = 0x02;

    private static final int SEQUENCE = 0;
    private static final int ACK = 8;
    private static final int LENGTH = 16;
    private static final int SOURCE_PORT = 20;
    private static final int DESTINATION_PORT = 22;
    private static final int FLAGS = 24;
    private static final int CREDIT = 25;
    private static final int KIND = 26;
    private static final int MARKS = 27;
    private static final int CHECKSUM = 30;
    private static final ByteOrder ORDER = ByteOrder.BIG_ENDIAN;

    private final UnsafeBuffer bytes = new UnsafeBuffer(new byte[BYTES]);
    private @Nullable Extensions extensions;

    /** Sets every field to zero, which is an ack-only frame. */
    public Header clear() {
        for (int i = 0; i < BYTES; i += Long.BYTES) {
            bytes.putLong(i, 0);
        }
        return this;
    }

    public Header copyFrom(Header other) {
        return readFrom(other.bytes, 0);
    }

    public Header readFrom(DirectBuffer source, int offset) {
        for (int i = 0; i < BYTES; i += Long.BYTES) {
            bytes.putLong(i, source.getLong(offset + i));
        }
        return this;
    }

    public void writeTo(MutableDirectBuffer target, int offset) {
        for (int i = 0; i < BYTES; i += Long.BYTES) {
            target.putLong(offset + i, bytes.getLong(i));
        }
    }

    /** The message's number on its connection, from 1; 0 on control and ack-only frames. */
    public long sequence() {
        return bytes.getLong(SEQUENCE, ORDER);
    }

    public Header sequence(long sequence) {
        bytes.putLong(SEQUENCE, sequence, ORDER);
        return this;
    }

    /** The last message that the frame's sender has delivered. */
    public long ack() {
        return bytes.getLong(ACK, ORDER);
    }

    public Header ack(long ack) {
        bytes.putLong(ACK, ack, ORDER);
        return this;
    }

    /** Payload bytes of the whole message, not of this fragment. Negative if the peer claims 2 GiB or more. */
    public int length() {
        return bytes.getInt(LENGTH, ORDER);
    }

    public Header length(int length) {
        bytes.putInt(LENGTH, length, ORDER);
        return this;
    }

    public int sourcePort() {
        return Short.toUnsignedInt(bytes.getShort(SOURCE_PORT, ORDER));
    }

    public int destinationPort() {
        return Short.toUnsignedInt(bytes.getShort(DESTINATION_PORT, ORDER));
    }

    public Header ports(int sourcePort, int destinationPort) {
        bytes.putShort(SOURCE_PORT, (short) sourcePort, ORDER);
        bytes.putShort(DESTINATION_PORT, (short) destinationPort, ORDER);
        return this;
    }

    public int flags() {
        return unsignedByte(FLAGS);
    }

    public boolean hasFlag(int flag) {
        return (flags() & flag) != 0;
    }

    public Header flags(int flags) {
        return putByte(FLAGS, flags);
    }

    /** Receive buffers that this frame grants. */
    public int credit() {
        return unsignedByte(CREDIT);
    }

    public Header credit(int credit) {
        return putByte(CREDIT, credit);
    }

    /** One of {@link Kind}'s values, or something that this release does not know. */
    public int kind() {
        return unsignedByte(KIND);
    }

    public Header kind(int kind) {
        return putByte(KIND, kind);
    }

    public boolean hasMark(int mark) {
        return (unsignedByte(MARKS) & mark) != 0;
    }

    public Header mark(int mark) {
        return putByte(MARKS, unsignedByte(MARKS) | mark);
    }

    /** Whether the frame carries nothing but its ack and credit. */
    public boolean isAckOnly() {
        // One read covers the length and both ports.
        return sequence() == 0 && bytes.getLong(LENGTH) == 0 && flags() == 0 && kind() == Kind.PLAIN;
    }

    /** Zeroes the padding, which Linux neither fills nor examines. */
    public Header clearPadding() {
        bytes.putInt(KIND, 0);
        return this;
    }

    /** The view is made on first use, as our own dialect's many headers never need one. */
    public Extensions extensions() {
        if (extensions == null) {
            extensions = new Extensions(bytes);
        }
        return extensions;
    }

    /** Sets the Internet checksum, which Linux wants on RDMA. No field may change afterwards. */
    public Header seal() {
        bytes.putShort(CHECKSUM, (short) 0);
        bytes.putShort(CHECKSUM, (short) ~sumOfWords(), ORDER);
        return this;
    }

    /** Whether the checksum is right, or absent. */
    public boolean passesChecksum() {
        return bytes.getShort(CHECKSUM) == 0 || sumOfWords() == 0xFFFF;
    }

    private int sumOfWords() {
        int sum = 0;
        for (int i = 0; i < BYTES; i += Short.BYTES) {
            sum += Short.toUnsignedInt(bytes.getShort(i, ORDER));
            sum = (sum & 0xFFFF) + (sum >>> Short.SIZE);
        }
        return sum;
    }

    private int unsignedByte(int offset) {
        return Byte.toUnsignedInt(bytes.getByte(offset));
    }

    private Header putByte(int offset, int value) {
        bytes.putByte(offset, (byte) value);
        return this;
    }
}
