package io.rds4j.stats.internal;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import org.agrona.concurrent.status.CountersManager;

/**
 * A node's file, as the node writes it: see {@link Layout}. Only the header and the counter values are mapped. The rest
 * goes through the channel, where a full file system is an exception and not a fault. Thread-safe.
 */
public final class StatsFile implements AutoCloseable {
    /** What is left for links and other programs: this, or a quarter of a smaller file system. */
    private static final long RESERVE_BYTES = 16 * 1024 * 1024;

    private final Layout layout = new Layout(Counter.values().length);
    private final Path path;
    private final FileChannel file;
    private final SafeBuffer header;
    private final SafeBuffer values;
    private long tablesExtent;

    private StatsFile(Path path, FileChannel file, long pid) throws IOException {
        this.path = path;
        this.file = file;
        // Before the first byte: a sweep takes a file that has bytes and no lock for a dead node's.
        if (file.tryLock() == null) {
            throw new IOException("another process has locked the new file");
        }
        // A hole would be filled on first touch, and that is a fault if the file system is full by then.
        Layout.write(file, ByteBuffer.allocate(layout.metadataOffset()), 0);
        ByteBuffer mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, layout.metadataOffset());
        ByteBuffer metadata = ByteBuffer.allocateDirect(layout.metadataBytes());
        values = new SafeBuffer(mapping, Layout.HEADER_BYTES, layout.valuesBytes());
        CountersManager labels = new CountersManager(new SafeBuffer(metadata), values);
        for (Counter counter : Counter.values()) {
            labels.allocate(counter.label());
        }
        Layout.write(file, metadata, layout.metadataOffset());
        long nowMillis = System.currentTimeMillis();
        header = new SafeBuffer(mapping, 0, Layout.HEADER_BYTES);
        header.putInt(Layout.VERSION_OFFSET, Layout.VERSION);
        header.putInt(Layout.COUNTERS_OFFSET, layout.counters());
        header.putLong(Layout.PID_OFFSET, pid);
        header.putLong(Layout.STARTED_OFFSET, nowMillis);
        header.putLong(Layout.LAST_RAN_OFFSET, nowMillis);
    }

    /** Creates a file that only this user can open. Readers pass it over until {@link #takeIn}. */
    public static StatsFile create(Path directory) throws IOException {
        File volume = directory.toFile();
        if (volume.getUsableSpace() < Math.min(RESERVE_BYTES, volume.getTotalSpace() / 4)) {
            throw new IOException("it is nearly full");
        }
        return open(directory);
    }

    /**
     * Moves the counters into the file, on the terms of {@link Counters#moveTo}. They stay usable after {@link #close}:
     * the mapping goes only when they move again or are collected.
     */
    public void takeIn(Counters counters) {
        counters.moveTo(values);
        header.putLongVolatile(0, Layout.MAGIC);
    }

    /** Whether readers can no longer find it. */
    public boolean isRemoved() {
        return !path.toFile().exists();
    }

    /**
     * Has the JVM remove the file after the application's last shutdown hook. It remembers the name for ever, so this is
     * for a JVM that has begun to exit.
     */
    public void removeAtExit() {
        try {
            path.toFile().deleteOnExit();
        } catch (IllegalStateException | LinkageError hooksHaveEnded) {
            close();
        }
    }

    /** Shows readers that the node is not hung. It costs one store. */
    public void markRunning() {
        header.putLongOrdered(Layout.LAST_RAN_OFFSET, System.currentTimeMillis());
    }

    /**
     * Replaces the tables. The old ones stay whole until the new ones are, so the process may freeze or the file system
     * fill up at any point. It is for a thread that nobody interrupts, since that would close the file.
     */
    public synchronized void publish(List<Table> tables) throws IOException {
        if (!file.isOpen()) {
            return;
        }
        byte[] bytes = TableCodec.encode(tables);
        int first = layout.firstTablesOffset();
        boolean fitsBefore = tablesExtent == 0 || first + bytes.length <= Layout.offsetOf(tablesExtent);
        int offset = fitsBefore ? first : Layout.offsetOf(tablesExtent) + Layout.lengthOf(tablesExtent);
        Layout.write(file, ByteBuffer.wrap(bytes), offset);
        tablesExtent = Layout.extent(offset, bytes.length);
        header.putLongVolatile(Layout.TABLES_OFFSET, tablesExtent);
    }

    /** Removes the files that this user's dead nodes have left beside this one. */
    public void sweep() throws IOException {
        new StatsDirectory(requireNonNull(path.toAbsolutePath().getParent()), Files.getOwner(path, NOFOLLOW_LINKS))
                .sweep();
    }

    /** Removes the file, and frees all of it but the counter values. */
    @Override
    public synchronized void close() {
        path.toFile().delete(); // What cannot be removed now is left to a sweep.
        boolean interrupted = Thread.interrupted();
        try (file) {
            file.truncate(layout.metadataOffset());
        } catch (IOException ignored) {
            // The space comes back with the mapping.
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static StatsFile open(Path directory) throws IOException {
        long pid = ProcessHandle.current().pid();
        Path path = directory.resolve(StatsDirectory.newName(pid));
        FileChannel file;
        try {
            // CREATE_NEW follows no link and takes over no file that someone else has put there.
            file = FileChannel.open(
                    path,
                    Set.of(CREATE_NEW, READ, WRITE),
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        } catch (UnsupportedOperationException notPosix) {
            throw new IOException("its files cannot be made private to their owner", notPosix);
        }
        try {
            return new StatsFile(path, file, pid);
        } catch (IOException | RuntimeException | OutOfMemoryError failure) {
            path.toFile().delete();
            file.close();
            throw failure;
        }
    }
}
