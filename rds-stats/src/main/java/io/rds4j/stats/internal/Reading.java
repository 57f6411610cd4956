package io.rds4j.stats.internal;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.agrona.concurrent.status.CountersReader;

/**
 * What a node's file held at one moment. Taking it needs nothing of the node, which may be hung.
 *
 * @param lastRan when the node last ran its timers, which it does every second
 * @param tables empty during the node's first moments
 */
public record Reading(long pid, Instant started, Instant lastRan, Map<String, Long> counters, List<Table> tables) {
    private static final int MAX_COUNTERS = 4096;
    private static final int ATTEMPTS = 5;

    /**
     * Reads another process's file. It is copied and not mapped, so that its end cannot fault the reader.
     *
     * @return nothing if the node is still creating the file, or is removing it
     * @throws IOException saying what is wrong with the file
     */
    public static Optional<Reading> of(Path path) throws IOException {
        try (FileChannel file = FileChannel.open(path, READ, NOFOLLOW_LINKS)) {
            return read(file);
        } catch (IOException failure) {
            if (!path.toFile().exists()) {
                return Optional.empty();
            }
            throw failure;
        }
    }

    /** The table of that name, if the node has published one. */
    public Optional<Table> table(String name) {
        return tables.stream().filter(table -> table.name().equals(name)).findFirst();
    }

    private static Optional<Reading> read(FileChannel file) throws IOException {
        ByteBuffer header = readHeader(file);
        if (header.getLong(0) == 0) {
            return Optional.empty();
        }
        if (header.getLong(0) != Layout.MAGIC) {
            throw new IOException("it is not a node's file");
        }
        int version = header.getInt(Layout.VERSION_OFFSET);
        if (version != Layout.VERSION) {
            throw new IOException("it has format " + version + ", and this release reads format " + Layout.VERSION
                    + ": use the rds command of the node's release");
        }
        return Optional.of(new Reading(
                header.getLong(Layout.PID_OFFSET),
                Instant.ofEpochMilli(header.getLong(Layout.STARTED_OFFSET)),
                Instant.ofEpochMilli(header.getLong(Layout.LAST_RAN_OFFSET)),
                readCounters(file, new Layout(header.getInt(Layout.COUNTERS_OFFSET))),
                readTables(file)));
    }

    private static ByteBuffer readHeader(FileChannel file) throws IOException {
        return Layout.read(file, ByteBuffer.allocate(Layout.HEADER_BYTES), 0);
    }

    private static Map<String, Long> readCounters(FileChannel file, Layout layout) throws IOException {
        if (layout.counters() <= 0 || layout.counters() > MAX_COUNTERS) {
            throw new IOException("it claims to have " + layout.counters() + " counters");
        }
        ByteBuffer values = Layout.read(file, ByteBuffer.allocateDirect(layout.valuesBytes()), Layout.HEADER_BYTES);
        ByteBuffer metadata =
                Layout.read(file, ByteBuffer.allocateDirect(layout.metadataBytes()), layout.metadataOffset());
        Map<String, Long> counters = new LinkedHashMap<>();
        try {
            new CountersReader(new SafeBuffer(metadata), new SafeBuffer(values))
                    .forEach((value, id, label) -> counters.put(label, value));
        } catch (IndexOutOfBoundsException | NegativeArraySizeException damage) {
            throw new IOException("its counters are damaged", damage);
        }
        return counters;
    }

    /** A reader that is slower than two publications finds its bytes overwritten, and starts again. */
    private static List<Table> readTables(FileChannel file) throws IOException {
        for (int attempt = 1; ; attempt++) {
            long extent = readHeader(file).getLong(Layout.TABLES_OFFSET);
            int length = Layout.lengthOf(extent);
            if (extent == 0) {
                return List.of();
            }
            if (extent < 0 || length < 0 || length > TableCodec.MAX_BYTES) {
                throw new IOException("its tables are damaged");
            }
            try {
                byte[] bytes = new byte[length];
                Layout.read(file, ByteBuffer.wrap(bytes), Layout.offsetOf(extent));
                return TableCodec.decode(bytes);
            } catch (IOException torn) {
                if (attempt == ATTEMPTS) {
                    throw new IOException("its tables are damaged", torn);
                }
            }
        }
    }
}
