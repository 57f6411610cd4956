package io.rds4j.transport.internal.queue;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.buffer.PerDatagram;
import io.rds4j.transport.internal.wire.Packing;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One datagram, or several small ones packed together. It is its own buffer, and it belongs to one {@link SendQueue} or
 * one {@link ReceiveQueue} at a time.
 */
public final class Message extends Chunk {
    int length;
    int datagrams;
    boolean packed;
    boolean followsGap;

    // In a send queue, under its lock.
    long firstOrdinal;

    @Nullable
    Message previous;

    @Nullable
    Message next;

    @Nullable
    Ticket ticket;

    // Once it has been given up.
    private @Nullable Failure failure;

    /** For whoever queues the reports. */
    public @Nullable Message nextReport;

    // In a receive queue.
    private @Nullable InetSocketAddress source;
    private @Nullable Peer peer;
    private int sourcePort;
    private int sourceSocketId;

    public Message(Place place) {
        super(place);
    }

    /** Bytes in use, length prefixes included. */
    public int length() {
        return length;
    }

    public int datagrams() {
        return datagrams;
    }

    public boolean isPacked() {
        return packed;
    }

    /** Whether the sender gave up on datagrams just before it. */
    public boolean followsGap() {
        return followsGap;
    }

    public int payloadBytes() {
        return packed ? length - datagrams * Packing.PREFIX_BYTES : length;
    }

    /** Who wants to know its fate, if it has a future of its own. The caller must tell them: nobody is asked twice. */
    public @Nullable Ticket takeTicket() {
        Ticket taken = ticket;
        if (taken != null) {
            ticket = null;
            taken.message = null;
        }
        return taken;
    }

    /** Its first datagram's place among the sends of its flow. */
    public long ordinal() {
        return firstOrdinal;
    }

    /** Why it was given up. */
    public Failure failure() {
        return requireNonNull(failure);
    }

    public void markFailed(Failure reason) {
        failure = reason;
    }

    /** Says what is about to arrive in it. */
    public void expect(int lengthBytes, boolean isPacked, boolean isAfterGap) {
        length = lengthBytes;
        packed = isPacked;
        followsGap = isAfterGap;
    }

    /** Checks what has arrived, in our own copy, which the peer cannot change afterwards. */
    public void countDatagrams() throws ProtocolException {
        datagrams = packed ? Packing.count(buffer(), offset(), length) : 1;
    }

    public void setOrigin(InetSocketAddress shownAs, Peer from, int port, int socketId) {
        source = shownAs;
        peer = from;
        sourcePort = port;
        sourceSocketId = socketId;
    }

    /** The address under which a received message is shown. */
    public InetSocketAddress source() {
        return requireNonNull(source);
    }

    /** The node that a received message came from. */
    public Peer peer() {
        return requireNonNull(peer);
    }

    /** The very socket that it came from. */
    public Target sender() {
        return new Target(source(), new Target.Sender(peer(), sourcePort, sourceSocketId));
    }

    /** The length of the datagram that follows {@code position}, which is 0 or the end of another. */
    public int datagramLength(int position) {
        return packed ? Packing.lengthAt(buffer(), offset() + position) : length;
    }

    /** Where the payload of the datagram that follows {@code position} starts. */
    public int datagramStart(int position) {
        return packed ? position + Packing.PREFIX_BYTES : position;
    }

    /** Copies out each of its datagrams. */
    public List<byte[]> copyDatagrams() {
        List<byte[]> copies = new ArrayList<>(datagrams);
        for (int position = 0; copies.size() < datagrams; ) {
            byte[] copy = new byte[datagramLength(position)];
            read(offset() + datagramStart(position), copy, 0, copy.length);
            position = datagramStart(position) + copy.length;
            copies.add(copy);
        }
        return copies;
    }

    /** Copies in from a {@code byte[]}, a {@link ByteBuffer}, or what remains in each of an array of them. */
    @PerDatagram
    void fill(int position, Object from, int fromOffset, int bytes) {
        if (from instanceof ByteBuffer[] parts) {
            int filled = 0;
            for (ByteBuffer part : parts) {
                int partBytes = Math.min(part.remaining(), bytes - filled); // Another thread may have changed it.
                write(position + filled, part, part.position(), partBytes);
                filled += partBytes;
            }
            Objects.checkFromIndexSize(0, bytes, filled);
        } else {
            write(position, from, fromOffset, bytes);
        }
    }

    @Override
    protected void reset() {
        length = 0;
        datagrams = 0;
        packed = false;
        followsGap = false;

        failure = null;
        nextReport = null;
        source = null;
        peer = null;
    }
}
