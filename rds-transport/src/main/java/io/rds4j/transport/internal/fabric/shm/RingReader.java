package io.rds4j.transport.internal.fabric.shm;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.net.ProtocolException;

/** Takes frames from a ring, and lends them where they lie. */
final class RingReader {
    private static final int MAX_BATCH_RECORDS = 64;
    private static final int MAX_BATCH_BYTES = Ring.BYTES / 2;

    /**
     * Room goes back in steps, since each costs a fence. What is held back cannot block the writer for good: an
     * otherwise empty ring still fits a wrap and a full frame.
     */
    private static final int RELEASE_STEP_BYTES = Ring.BYTES / 8;

    private final Ring ring;
    private final SafeBuffer memory;
    private final SleepFlag writerFlag;
    private final Doorbell doorbell;
    private long position;
    private long released;

    RingReader(Ring ring, Doorbell doorbell) {
        this.ring = ring;
        this.doorbell = doorbell;
        memory = ring.memory();
        writerFlag = ring.writerFlag();
    }

    boolean isEmpty() {
        return leadAcquire() == Ring.NO_RECORD;
    }

    /** Reports a bounded batch, and tells whether the ring had anything. */
    boolean read(QueuePair.Completions completions) throws IOException {
        long start = position;
        long lead = leadAcquire();
        for (int i = 0; lead != Ring.NO_RECORD && i < MAX_BATCH_RECORDS && position - start < MAX_BATCH_BYTES; i++) {
            int length = (int) lead;
            int frameOffset = ring.offsetOf(position) + Ring.LEAD_BYTES;
            position += checkedRecordBytes(lead);
            // Both early, so that their cache misses overlap.
            lead = leadAcquire();
            memory.getLongVolatile(ring.offsetOf(position - Long.BYTES));
            if (length != Ring.WRAP) {
                completions.onReceived(memory, frameOffset, length);
            }
            if (position - released >= RELEASE_STEP_BYTES) {
                release();
            }
        }
        return position != start;
    }

    private long leadAcquire() {
        return memory.getLongVolatile(ring.offsetOf(position));
    }

    private int checkedRecordBytes(long lead) throws ProtocolException {
        int length = (int) lead;
        int bytesToEnd = Ring.bytesToEnd(position);
        if (lead == Ring.lead(position, length)) {
            if (length >= Header.BYTES
                    && length <= Header.BYTES + ShmQueuePair.FRAME_BYTES
                    && Ring.recordBytes(length) <= bytesToEnd) {
                return Ring.recordBytes(length);
            }
            if (length == Ring.WRAP && bytesToEnd < Ring.recordBytes(Header.BYTES + ShmQueuePair.FRAME_BYTES)) {
                return bytesToEnd;
            }
        }
        throw new ProtocolException(
                "the shared ring is corrupt: the record at " + position + " begins with 0x" + Long.toHexString(lead));
    }

    private void release() {
        released = position;
        memory.putLongOrdered(ring.releasedOffset(), released);
        if (writerFlag.claimSleeper()) {
            doorbell.ring();
        }
    }
}
