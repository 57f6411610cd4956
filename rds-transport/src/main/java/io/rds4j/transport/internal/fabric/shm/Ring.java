package io.rds4j.transport.internal.fabric.shm;

import io.rds4j.stats.internal.SafeBuffer;
import org.agrona.BitUtil;

/**
 * Where one direction of a link lies in the file, and how its records look.
 *
 * <pre>
 * control: 0 released position (8) | 128 reader's sleep flag (4) | 256 writer's sleep flag (4)
 * record:  0 lead (8) | 8 RDS header (48) | 56 payload | unused, up to a multiple of 64
 * lead:    the record's position / 64 in the high half, the frame's length or WRAP in the low half; 0 if none yet
 * </pre>
 *
 * <p>The lead both publishes and describes a record, so a reader spins on the very cache line that brings it the
 * header. Positions count bytes and only grow.
 *
 * <p>This is not Agrona's {@code OneToOneRingBuffer}, which trusts the other process: it keeps both positions in the
 * shared memory, and follows a record's length without checking it against the end of the ring.
 */
record Ring(SafeBuffer memory, int controlOffset, int recordsOffset) {
    static final int BYTES = 512 * 1024;
    static final int LEAD_BYTES = Long.BYTES;
    static final long NO_RECORD = 0;

    /** In place of a length: the next record is at the start of the ring. */
    static final int WRAP = -1;

    /** Two cache lines, as processors fetch them in pairs. */
    private static final int CONTROL_STRIDE_BYTES = 128;

    static final int CONTROL_BYTES = 3 * CONTROL_STRIDE_BYTES;

    private static final int RECORD_ALIGNMENT = 64;

    static long lead(long position, int frameBytes) {
        return ((position / RECORD_ALIGNMENT) << Integer.SIZE) | Integer.toUnsignedLong(frameBytes);
    }

    static int recordBytes(int frameBytes) {
        return BitUtil.align(LEAD_BYTES + frameBytes, RECORD_ALIGNMENT);
    }

    static int bytesToEnd(long position) {
        return BYTES - index(position);
    }

    /** Where in the file a position lies. */
    int offsetOf(long position) {
        return recordsOffset + index(position);
    }

    /** Where the reader publishes the position below which the writer may overwrite. */
    int releasedOffset() {
        return controlOffset;
    }

    SleepFlag readerFlag() {
        return new SleepFlag(memory, controlOffset + CONTROL_STRIDE_BYTES);
    }

    SleepFlag writerFlag() {
        return new SleepFlag(memory, controlOffset + 2 * CONTROL_STRIDE_BYTES);
    }

    private static int index(long position) {
        return (int) position & (BYTES - 1);
    }
}
