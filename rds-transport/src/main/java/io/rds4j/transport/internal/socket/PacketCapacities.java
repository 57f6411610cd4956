package io.rds4j.transport.internal.socket;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.buffer.PerDatagram;
import io.rds4j.transport.internal.buffer.SpinLock;
import java.lang.ref.WeakReference;
import java.net.DatagramPacket;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers how much each packet could hold.
 *
 * <p>The JDK's socket shortens a packet's length and keeps its capacity, which has no getter. We can only set both, so
 * a reused packet would shrink with each short datagram. We therefore note the capacity of each packet that we
 * shorten, and restore it if the packet comes back as we left it.
 *
 * <p>Many programs use a new packet for every call, and a weak hash table would cost them thirty times the call. So
 * notes go into a ring, and reach the table only when a packet turns up that could be one of them.
 */
final class PacketCapacities {
    static final int UNKNOWN = -1;

    private static final int RING_NOTES = 8192;
    private static final int NOTES_PER_PACKET = 4;

    /** Which lengths we have left in packets, modulo its size. Races on it only ever set an entry. */
    private static final boolean[] LENGTHS_LEFT = new boolean[1 << 16];

    // Shared by all sockets, since a packet may go from one to another. Guarded by the lock.
    private static final SpinLock LOCK = new SpinLock();
    private static final @Nullable Note[] RING = new Note[RING_NOTES];
    private static final Map<DatagramPacket, ArrayDeque<Note>> TABLE = new WeakHashMap<>();
    private static long noted;
    private static long tabled;

    /** This socket's latest, which is nearly always the one that is needed. */
    private @Nullable Note last;

    /**
     * The capacity that {@code packet} has for a datagram of {@code length} bytes, or {@link #UNKNOWN} if that takes
     * {@link #lookUpCapacity}. The caller holds the packet's monitor.
     */
    @PerDatagram
    int capacityOf(DatagramPacket packet, byte[] data, int offset, int visibleLength, int length) {
        if (length == visibleLength
                || visibleLength == data.length - offset
                || !LENGTHS_LEFT[visibleLength & (LENGTHS_LEFT.length - 1)]) {
            return visibleLength;
        }
        Note note = last;
        return note != null && note.refersTo(packet) && note.describes(data, offset, visibleLength)
                ? note.capacity
                : UNKNOWN;
    }

    /** Not under the packet's monitor, which taking its hash code would inflate. */
    int lookUpCapacity(DatagramPacket packet) {
        int visibleLength = packet.getLength();
        Note note = lookUp(packet, packet.getData(), packet.getOffset(), visibleLength);
        if (note == null) {
            return visibleLength;
        }
        last = note;
        return note.capacity;
    }

    /** The caller holds the packet's monitor, and is about to change its length. */
    void note(DatagramPacket packet, byte[] data, int offset, int capacity, int length) {
        Note note = last;
        boolean sameArray = note != null && note.data.refersTo(data);
        if (note == null || !sameArray || !note.refersTo(packet)) {
            note = new Note(packet, note != null && sameArray ? note.data : new WeakReference<>(data));
            last = note;
            append(note);
        }
        note.offset = offset;
        note.capacity = capacity;
        note.length = length;
        int index = length & (LENGTHS_LEFT.length - 1);
        if (length < capacity && !LENGTHS_LEFT[index]) {
            LENGTHS_LEFT[index] = true;
        }
    }

    private static void append(Note note) {
        LOCK.lock();
        try {
            RING[(int) (noted++ % RING_NOTES)] = note;
        } finally {
            LOCK.unlock();
        }
    }

    private static @Nullable Note lookUp(DatagramPacket packet, byte[] data, int offset, int length) {
        LOCK.lock();
        try {
            return lookUpPinned(packet, data, offset, length);
        } finally {
            LOCK.unlock();
        }
    }

    /** The monitor is never contended. On Java 21 it keeps a virtual thread on its carrier while the table is purged. */
    private static synchronized @Nullable Note lookUpPinned(
            DatagramPacket packet, byte[] data, int offset, int length) {
        for (tabled = Math.max(tabled, noted - RING_NOTES); tabled < noted; tabled++) {
            addToTable(requireNonNull(RING[(int) (tabled % RING_NOTES)]));
        }
        ArrayDeque<Note> notes = TABLE.get(packet);
        if (notes != null) {
            for (Note note : notes) {
                if (note.describes(data, offset, length)) {
                    return note;
                }
            }
        }
        return null;
    }

    /** Each socket updates its own note of a packet in place, so the newest note need not be the current one. */
    private static void addToTable(Note note) {
        DatagramPacket packet = note.get();
        if (packet != null) {
            ArrayDeque<Note> notes = TABLE.computeIfAbsent(packet, key -> new ArrayDeque<>(NOTES_PER_PACKET));
            if (notes.size() == NOTES_PER_PACKET) {
                notes.removeLast();
            }
            notes.addFirst(note);
        }
    }

    /** How we left a packet. It keeps neither the packet nor its array alive. */
    private static final class Note extends WeakReference<DatagramPacket> {
        final WeakReference<byte[]> data;
        int offset;
        int capacity;
        int length;

        Note(DatagramPacket packet, WeakReference<byte[]> data) {
            super(packet);
            this.data = data;
        }

        boolean describes(byte[] array, int arrayOffset, int visibleLength) {
            return length == visibleLength && offset == arrayOffset && data.refersTo(array);
        }
    }
}
