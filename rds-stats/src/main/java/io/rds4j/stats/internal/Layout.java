package io.rds4j.stats.internal;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import org.agrona.concurrent.status.CountersReader;

/**
 * Where things are in a node's file. Numbers are in the host's byte order. New counters, tables and columns need no new
 * version; whatever else changes does, and the first twelve bytes never change.
 *
 * <pre>
 *   0 magic (8) | 8 version (4) | 12 counters (4) | 16 process id (8) | 24 started (8) | 32 last ran (8)
 *  40 tables: offset in the high half, length in the low (8)
 * 128 Agrona's counter values | Agrona's counter metadata | tables, see {@link TableCodec}
 * </pre>
 *
 * Times are milliseconds since 1970. The node holds a lock on the file for as long as it lives.
 */
record Layout(int counters) {
    /** "RDS4JSTA" on a little-endian host. */
    static final long MAGIC = 0x4154_534A_3453_4452L;

    static final int VERSION = 1;
    static final int VERSION_OFFSET = 8;
    static final int COUNTERS_OFFSET = 12;
    static final int PID_OFFSET = 16;
    static final int STARTED_OFFSET = 24;
    static final int LAST_RAN_OFFSET = 32;
    static final int TABLES_OFFSET = 40;
    static final int HEADER_BYTES = 128;

    int valuesBytes() {
        return counters * CountersReader.COUNTER_LENGTH;
    }

    int metadataOffset() {
        return HEADER_BYTES + valuesBytes();
    }

    int metadataBytes() {
        return counters * CountersReader.METADATA_LENGTH;
    }

    int firstTablesOffset() {
        return metadataOffset() + metadataBytes();
    }

    static long extent(int offset, int length) {
        return (long) offset << Integer.SIZE | length;
    }

    static int offsetOf(long extent) {
        return (int) (extent >>> Integer.SIZE);
    }

    static int lengthOf(long extent) {
        return (int) extent;
    }

    static void write(FileChannel file, ByteBuffer bytes, int offset) throws IOException {
        while (bytes.hasRemaining()) {
            file.write(bytes, (long) offset + bytes.position());
        }
    }

    static ByteBuffer read(FileChannel file, ByteBuffer into, int offset) throws IOException {
        while (into.hasRemaining()) {
            if (file.read(into, (long) offset + into.position()) < 0) {
                throw new EOFException("it is cut short");
            }
        }
        return into.flip().order(ByteOrder.nativeOrder());
    }
}
