package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.queue.Peer;
import io.rds4j.transport.internal.wire.Packing;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What gets one sequence number: one datagram, or several small ones packed together. It is its own buffer, and it
 * belongs to one flow or one inbox at a time.
 */
public final class Message extends Chunk {
    int length;
    int datagrams;
    boolean packed;
    boolean followsGap;

    /** While numbered. */
    public long sequence;

    public @Nullable Flow flow;

    /** In an inbox. */
    @Nullable
    InetSocketAddress source;

    @Nullable
    Peer sender;

    Message(Place place) {
        super(place);
    }

    /** Bytes in use, length prefixes included. */
    public int length() {
        return length;
    }

    public int datagrams() {
        return datagrams;
    }

    /** The address under which a received message is shown. */
    public InetSocketAddress source() {
        return requireNonNull(source);
    }

    /** The node that a received message came from. */
    public Peer sender() {
        return requireNonNull(sender);
    }

    /** Copies out each datagram. */
    public List<byte[]> copyDatagrams() {
        List<byte[]> copies = new ArrayList<>(datagrams);
        for (int i = 0, position = 0; i < datagrams; i++) {
            byte[] copy = new byte[datagramLength(position)];
            buffer().getBytes(offset() + datagramStart(position), copy);
            copies.add(copy);
            position = datagramStart(position) + copy.length;
        }
        return copies;
    }

    /** The length of the datagram that follows {@code position}, which is 0 or the end of another. */
    int datagramLength(int position) {
        return packed ? Packing.lengthAt(buffer(), offset() + position) : length;
    }

    /** Where the payload of the datagram that follows {@code position} starts. */
    int datagramStart(int position) {
        return packed ? position + Packing.PREFIX_BYTES : position;
    }

    public int payloadBytes() {
        return packed ? length - datagrams * Packing.PREFIX_BYTES : length;
    }

    @Override
    protected void reset() {
        length = 0;
        datagrams = 0;
        packed = false;
        followsGap = false;
        flow = null;
        source = null;
        sender = null;
    }
}
