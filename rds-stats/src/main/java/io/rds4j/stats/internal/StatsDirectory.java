package io.rds4j.stats.internal;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.UserPrincipal;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;

/**
 * One user's node files in a directory that anyone may write to. A lock tells a live node from a dead one: a process id
 * could not, since ids are reused and containers that share a directory do not share them.
 */
public final class StatsDirectory {
    /** The system property that names the directory. */
    public static final String PROPERTY = "rds4j.statsDirectory";

    private static final String DEFAULT = "default";
    private static final String PREFIX = "rds4j-stats-";

    /** How long a file may stay empty, and so unlocked, while it is being created. */
    private static final long CREATION_SECONDS = 60;

    /** How coarse a process's start time can be. */
    private static final long START_TIME_ERROR_SECONDS = 2;

    private final Path path;
    private final UserPrincipal owner;

    StatsDirectory(Path path, UserPrincipal owner) {
        this.path = path;
        this.owner = owner;
    }

    /** The files of the user that this process runs as. */
    public static StatsDirectory ofThisUser(Path path) throws IOException {
        Path self = Path.of("/proc/self"); // In a container the user often has no name.
        return new StatsDirectory(
                path,
                Files.exists(self)
                        ? Files.getOwner(self)
                        : path.getFileSystem()
                                .getUserPrincipalLookupService()
                                .lookupPrincipalByName(System.getProperty("user.name")));
    }

    /** Where every node of this JVM keeps its file. Memory is preferred: a disk's write-back can stall a counter. */
    public static Path configured() {
        Path memory = Path.of("/dev/shm");
        String source = source();
        if (!source.equals(DEFAULT)) {
            return Path.of(System.getProperty(PROPERTY, System.getenv(source)).strip());
        }
        return Files.isDirectory(memory) ? memory : Path.of(System.getProperty("java.io.tmpdir"));
    }

    /** The property or variable that {@link #configured} follows, or {@code default}. */
    public static String source() {
        if (System.getProperty(PROPERTY) != null) {
            return "-D" + PROPERTY;
        }
        for (String variable : List.of("RDS4J_STATS_DIRECTORY", "RDS4J_STATSDIRECTORY")) {
            if (!System.getenv().getOrDefault(variable, "").isBlank()) {
                return variable;
            }
        }
        return DEFAULT;
    }

    /** Removes the files of dead nodes, and returns those of the live ones. */
    public List<Path> sweep() throws IOException {
        List<Path> live = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(path, PREFIX + "*")) {
            for (Path file : files) {
                try {
                    if (sweep(file)) {
                        live.add(file);
                    }
                } catch (IOException | UnsupportedOperationException ignored) {
                    // Its node has just removed it, or it is dead on a read-only file system.
                }
            }
        } catch (DirectoryIteratorException failure) {
            throw new IOException(failure.getMessage(), failure);
        }
        Collections.sort(live);
        return live;
    }

    /** Whether the file is named after that process id, which is the one that its process sees. */
    public static boolean isOfProcess(Path file, long pid) {
        return String.valueOf(file.getFileName()).startsWith(PREFIX + pid + "-");
    }

    /** A name that nobody can take first. */
    static String newName(long pid) {
        byte[] unique = new byte[8];
        new SecureRandom().nextBytes(unique);
        return PREFIX + pid + "-" + HexFormat.of().formatHex(unique);
    }

    private boolean sweep(Path file) throws IOException {
        PosixFileAttributes attributes = Files.readAttributes(file, PosixFileAttributes.class, NOFOLLOW_LINKS);
        if (!attributes.isRegularFile() || !attributes.owner().equals(owner)) {
            return false;
        }
        Instant modified = attributes.lastModifiedTime().toInstant();
        if (attributes.size() == 0 && modified.isAfter(Instant.now().minusSeconds(CREATION_SECONDS))) {
            return false;
        }
        if (mayBeOfThisProcess(file, modified) || isLocked(file)) {
            return true;
        }
        Files.delete(file);
        return false;
    }

    /** Such a file is not tried: closing any descriptor of a file drops the lock that its process holds on it. */
    private static boolean mayBeOfThisProcess(Path file, Instant modified) {
        return isOfProcess(file, ProcessHandle.current().pid())
                && ProcessHandle.current()
                        .info()
                        .startInstant()
                        .map(start -> modified.isAfter(start.minusSeconds(START_TIME_ERROR_SECONDS)))
                        .orElse(true);
    }

    private static boolean isLocked(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file, READ, NOFOLLOW_LINKS)) {
            return channel.tryLock(0, Long.MAX_VALUE, true) == null;
        } catch (OverlappingFileLockException byThisProcess) {
            return true;
        }
    }
}
