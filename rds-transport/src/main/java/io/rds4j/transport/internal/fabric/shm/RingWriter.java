package io.rds4j.transport.internal.fabric.shm;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.fabric.PostedRequests;
import io.rds4j.transport.internal.ring.WorkRequest;
import io.rds4j.transport.internal.wire.Header;
import java.net.ProtocolException;

/** Copies posted requests into a ring. Those that find no room wait, in order, until the reader releases some. */
final class RingWriter {
    private final Ring ring;
    private final SafeBuffer memory;
    private final SleepFlag readerFlag;
    private final Doorbell doorbell;
    private final PostedRequests posted;
    private long position;

    /** The reader's released position when we last looked, which is only when the ring seemed full. */
    private long released;

    RingWriter(Ring ring, Doorbell doorbell, PostedRequests posted) {
        this.posted = posted;
        this.ring = ring;
        this.doorbell = doorbell;
        memory = ring.memory();
        readerFlag = ring.readerFlag();
    }

    boolean hasUnwritten() {
        return posted.unwritten() > 0;
    }

    boolean canWrite() throws ProtocolException {
        if (!hasUnwritten()) {
            return false;
        }
        int recordBytes =
                Ring.recordBytes(Header.BYTES + posted.firstUnwritten().payloadLength());
        long end = startOfRecord(recordBytes) + recordBytes + Ring.LEAD_BYTES;
        return end - released <= Ring.BYTES || end - refreshReleased() <= Ring.BYTES;
    }

    /** Writes what fits. That ends with a chain or with a stall, and a sleeping reader must hear of either. */
    void write() throws ProtocolException {
        long start = position;
        while (canWrite()) {
            append(posted.firstUnwritten());
            posted.onWritten();
        }
        if (position != start && readerFlag.claimSleeper()) {
            doorbell.ring();
        }
    }

    private void append(WorkRequest request) {
        int payloadBytes = request.payloadLength();
        int recordBytes = Ring.recordBytes(Header.BYTES + payloadBytes);
        long start = startOfRecord(recordBytes);
        int offset = ring.offsetOf(start);
        int headerOffset = offset + Ring.LEAD_BYTES;
        // Or the reader would take what an earlier lap left there for the next lead.
        memory.putLong(ring.offsetOf(start + recordBytes), Ring.NO_RECORD);
        if (payloadBytes > 0) {
            memory.putBytes(
                    headerOffset + Header.BYTES, request.slab().buffer(), request.payloadOffset(), payloadBytes);
        }
        request.header().writeTo(memory, headerOffset); // Late, as a spinning reader keeps taking this line back.
        memory.putLongOrdered(offset, Ring.lead(start, Header.BYTES + payloadBytes));
        if (start != position) {
            memory.putLongOrdered(ring.offsetOf(position), Ring.lead(position, Ring.WRAP));
        }
        position = start + recordBytes;
    }

    private long startOfRecord(int recordBytes) {
        int bytesToEnd = Ring.bytesToEnd(position);
        return recordBytes <= bytesToEnd ? position : position + bytesToEnd;
    }

    private long refreshReleased() throws ProtocolException {
        long claimed = memory.getLongVolatile(ring.releasedOffset());
        if (claimed < released || claimed > position) {
            throw new ProtocolException(
                    "the shared ring is corrupt: the peer claims to have read " + claimed + " bytes of " + position);
        }
        released = claimed;
        return claimed;
    }
}
