package io.rds4j.transport.internal.wire;

import static java.nio.ByteOrder.BIG_ENDIAN;

import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;

/**
 * The 48-byte RDS header, big-endian. Our dialect's additions live in what Linux leaves as padding, and from wire version
 * 2 on in the place of its extensions.
 *
 * <pre>
 *  0 sequence (8)     |  8 ack (8)
 * 16 length (4)       | 20 source port (2) | 22 destination port (2)
 * 24 flags (1)        | 25 credit (1)      | 26 kind (1) | 27 marks (1) | 28 source socket (2) | 30 checksum (2)
 * 32 flow (4)         | 36 position (4)    | 40 extent (4) | 44 destination socket (2) | 46 backlog (2)
 * </pre>
 *
 * <p>It is six words of its own, so a header that was copied in cannot change while it is being checked.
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

    /** Mark: a later piece of the datagram that its flow has begun. */
    public static final int CONTINUES = 0x04;

    /** Mark: a question or a grant is for room whose memory is set aside. */
    public static final int FIRM = 0x08;

    private static final int BACKLOG_UNIT_BYTES = 1024;

    // Where each field lies in the word that starts at byte 24.
    private static final int FLAGS_SHIFT = 56;
    private static final int CREDIT_SHIFT = 48;
    private static final int KIND_SHIFT = 40;
    private static final int MARKS_SHIFT = 32;
    private static final long PADDING_MASK = 0xFFFF_FFFFL << Short.SIZE;
    private static final long CHECKSUM_MASK = 0xFFFF;

    private long sequence;
    private long ack;
    private long lengthAndPorts;
    private long control;
    private long firstExtensions;
    private long lastExtensions;

    /** Sets every field to zero, which is an ack-only frame. */
    public Header clear() {
        sequence = 0;
        ack = 0;
        lengthAndPorts = 0;
        control = 0;
        firstExtensions = 0;
        lastExtensions = 0;
        return this;
    }

    public Header copyFrom(Header other) {
        sequence = other.sequence;
        ack = other.ack;
        lengthAndPorts = other.lengthAndPorts;
        control = other.control;
        firstExtensions = other.firstExtensions;
        lastExtensions = other.lastExtensions;
        return this;
    }

    public Header readFrom(DirectBuffer source, int offset) {
        sequence = source.getLong(offset, BIG_ENDIAN);
        ack = source.getLong(offset + 8, BIG_ENDIAN);
        lengthAndPorts = source.getLong(offset + 16, BIG_ENDIAN);
        control = source.getLong(offset + 24, BIG_ENDIAN);
        firstExtensions = source.getLong(offset + 32, BIG_ENDIAN);
        lastExtensions = source.getLong(offset + 40, BIG_ENDIAN);
        return this;
    }

    public void writeTo(MutableDirectBuffer target, int offset) {
        target.putLong(offset, sequence, BIG_ENDIAN);
        target.putLong(offset + 8, ack, BIG_ENDIAN);
        target.putLong(offset + 16, lengthAndPorts, BIG_ENDIAN);
        target.putLong(offset + 24, control, BIG_ENDIAN);
        target.putLong(offset + 32, firstExtensions, BIG_ENDIAN);
        target.putLong(offset + 40, lastExtensions, BIG_ENDIAN);
    }

    /** The message's number on its connection, from 1; 0 on control and ack-only frames. */
    public long sequence() {
        return sequence;
    }

    public Header sequence(long sequence) {
        this.sequence = sequence;
        return this;
    }

    /** The last message that the frame's sender has delivered. */
    public long ack() {
        return ack;
    }

    public Header ack(long ack) {
        this.ack = ack;
        return this;
    }

    /** Payload bytes of the whole message, not of this fragment. Negative if the peer claims 2 GiB or more. */
    public int length() {
        return (int) (lengthAndPorts >>> Integer.SIZE);
    }

    public Header length(int length) {
        lengthAndPorts = ((long) length << Integer.SIZE) | (lengthAndPorts & 0xFFFF_FFFFL);
        return this;
    }

    public int sourcePort() {
        return (int) lengthAndPorts >>> Short.SIZE;
    }

    public int destinationPort() {
        return (int) lengthAndPorts & 0xFFFF;
    }

    public Header ports(int sourcePort, int destinationPort) {
        int ports = (sourcePort << Short.SIZE) | (destinationPort & 0xFFFF);
        lengthAndPorts = (lengthAndPorts & ~0xFFFF_FFFFL) | Integer.toUnsignedLong(ports);
        return this;
    }

    public int flags() {
        return controlByte(FLAGS_SHIFT);
    }

    public boolean hasFlag(int flag) {
        return (flags() & flag) != 0;
    }

    public Header flags(int flags) {
        return controlByte(FLAGS_SHIFT, flags);
    }

    /** Receive buffers that this frame grants. */
    public int credit() {
        return controlByte(CREDIT_SHIFT);
    }

    public Header credit(int credit) {
        return controlByte(CREDIT_SHIFT, credit);
    }

    /** One of {@link Kind}'s values, or something that this release does not know. */
    public int kind() {
        return controlByte(KIND_SHIFT);
    }

    public Header kind(int kind) {
        return controlByte(KIND_SHIFT, kind);
    }

    public boolean hasMark(int mark) {
        return (controlByte(MARKS_SHIFT) & mark) != 0;
    }

    public Header mark(int mark) {
        return controlByte(MARKS_SHIFT, controlByte(MARKS_SHIFT) | mark);
    }

    /** What tells the socket at the source port from the earlier and later ones there. */
    public int sourceSocketId() {
        return (int) control >>> Short.SIZE;
    }

    public Header sourceSocketId(int id) {
        control = withShort(control, Short.SIZE, id);
        return this;
    }

    /** The only socket that may have the message, or 0 for whichever has the destination port. */
    public int destinationSocketId() {
        return (int) lastExtensions >>> Short.SIZE;
    }

    public Header destinationSocketId(int id) {
        lastExtensions = withShort(lastExtensions, Short.SIZE, id);
        return this;
    }

    /** The sender's name for a flow, on this connection. */
    public int flowId() {
        return (int) (firstExtensions >>> Integer.SIZE);
    }

    /** How much room the flow has used, this message included; in a grant, how much it may. It wraps. */
    public int position() {
        return (int) firstExtensions;
    }

    public Header flow(int id, int position) {
        firstExtensions = ((long) id << Integer.SIZE) | Integer.toUnsignedLong(position);
        return this;
    }

    /** In a first piece the length of the whole, in a later one its offset, and in a question the room needed. */
    public int extent() {
        return (int) (lastExtensions >>> Integer.SIZE);
    }

    public Header extent(int bytes) {
        lastExtensions = ((long) bytes << Integer.SIZE) | (lastExtensions & 0xFFFF_FFFFL);
        return this;
    }

    /** In a question: about how much the flow has to send. */
    public int backlogBytes() {
        return ((int) lastExtensions & 0xFFFF) * BACKLOG_UNIT_BYTES;
    }

    public Header backlogBytes(long bytes) {
        lastExtensions = withShort(lastExtensions, 0, (int) Math.min(bytes / BACKLOG_UNIT_BYTES, 0xFFFF));
        return this;
    }

    /** Whether the frame carries nothing but its ack and credit. */
    public boolean isAckOnly() {
        return sequence == 0 && lengthAndPorts == 0 && flags() == 0 && kind() == Kind.PLAIN;
    }

    /** Zeroes the padding, which Linux neither fills nor examines. */
    public Header clearPadding() {
        control &= ~PADDING_MASK;
        return this;
    }

    public Extensions extensions() {
        return new Extensions(this);
    }

    /** Sets the Internet checksum, which Linux wants on RDMA. No field may change afterwards. */
    public Header seal() {
        control &= ~CHECKSUM_MASK;
        control |= ~sumOfShorts() & CHECKSUM_MASK;
        return this;
    }

    /** Whether the checksum is right, or absent. */
    public boolean passesChecksum() {
        return (control & CHECKSUM_MASK) == 0 || sumOfShorts() == 0xFFFF;
    }

    /** One of the last 16 bytes, counted from the first of them. */
    int extensionByte(int index) {
        return byteOf(index < Long.BYTES ? firstExtensions : lastExtensions, shiftOfByte(index));
    }

    void extensionByte(int index, int value) {
        if (index < Long.BYTES) {
            firstExtensions = withByte(firstExtensions, shiftOfByte(index), value);
        } else {
            lastExtensions = withByte(lastExtensions, shiftOfByte(index), value);
        }
    }

    private int sumOfShorts() {
        long sum = halves(sequence)
                + halves(ack)
                + halves(lengthAndPorts)
                + halves(control)
                + halves(firstExtensions)
                + halves(lastExtensions);
        while (sum > 0xFFFF) {
            sum = (sum & 0xFFFF) + (sum >>> Short.SIZE);
        }
        return (int) sum;
    }

    private int controlByte(int shift) {
        return byteOf(control, shift);
    }

    private Header controlByte(int shift, int value) {
        control = withByte(control, shift, value);
        return this;
    }

    private static long halves(long word) {
        return (word >>> Integer.SIZE) + (word & 0xFFFF_FFFFL);
    }

    private static int shiftOfByte(int index) {
        return Long.SIZE - Byte.SIZE * (index % Long.BYTES + 1);
    }

    private static int byteOf(long word, int shift) {
        return (int) (word >>> shift) & 0xFF;
    }

    private static long withByte(long word, int shift, int value) {
        return (word & ~(0xFFL << shift)) | ((value & 0xFFL) << shift);
    }

    private static long withShort(long word, int shift, int value) {
        return (word & ~(0xFFFFL << shift)) | ((value & 0xFFFFL) << shift);
    }
}
