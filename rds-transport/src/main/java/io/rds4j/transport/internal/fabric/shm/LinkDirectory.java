package io.rds4j.transport.internal.fabric.shm;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.rds4j.transport.internal.fabric.SystemRandom;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Where link files have a name, for the length of a handshake. A peer only ever supplies an id, never a path. Messages
 * leave the id out, so that one cause always reads the same. For workers, any number at once.
 */
final class LinkDirectory {
    /** Longer than any handshake. */
    static final Duration ABANDONED_AFTER = Duration.ofMinutes(1);

    private static final String PREFIX = "rds4j-link-";
    private static final Set<PosixFilePermission> OWNER_ONLY = PosixFilePermissions.fromString("rw-------");

    private final Path path;
    private volatile @Nullable UserPrincipal self;
    private volatile long nextSweepMillis;

    LinkDirectory(Path path) {
        this.path = path;
    }

    /** Creates a file that only this user can open. */
    FileChannel create(UUID id) throws IOException {
        try {
            return FileChannel.open(
                    fileOf(id), Set.of(CREATE_NEW, READ, WRITE), PosixFilePermissions.asFileAttribute(OWNER_ONLY));
        } catch (UnsupportedOperationException notPosix) {
            throw new IOException("files in " + path + " cannot be made private to their owner", notPosix);
        } catch (IOException failure) {
            throw unusable(failure);
        }
    }

    private PosixFileAttributes find(UUID id) throws IOException {
        try {
            return Files.readAttributes(fileOf(id), PosixFileAttributes.class, NOFOLLOW_LINKS);
        } catch (NoSuchFileException | UnsupportedOperationException elsewhere) {
            throw new IOException(
                    Files.isDirectory(path)
                            ? "the two ends do not share " + path + ": they are on different hosts or in different"
                                    + " containers, or use different directories"
                            : "cannot use " + path + ": no such directory",
                    elsewhere);
        } catch (IOException failure) {
            throw unusable(failure);
        }
    }

    /** Opens a file that the peer says it has created, if it is a private file of this user. */
    FileChannel open(UUID id) throws IOException {
        PosixFileAttributes attributes = find(id);
        // Root could open anybody's file, and that user could then truncate it under us.
        if (!attributes.owner().equals(self())) {
            throw new IOException("the two ends run as different users");
        }
        if (!attributes.isRegularFile() || !attributes.permissions().equals(OWNER_ONLY)) {
            throw new IOException("what the peer offered in " + path + " is not a private, regular file");
        }
        try {
            return FileChannel.open(fileOf(id), READ, WRITE, NOFOLLOW_LINKS);
        } catch (IOException failure) {
            throw unusable(failure);
        }
    }

    /** Makes a file and removes it again, and tells who owned it. */
    UserPrincipal probe() throws IOException {
        UUID id = SystemRandom.INSTANCE.nextUuid();
        create(id).close();
        try {
            return Files.getOwner(fileOf(id), NOFOLLOW_LINKS);
        } finally {
            unlink(id);
        }
    }

    /** Removes the name, if it is still there. */
    void unlink(UUID id) {
        fileOf(id).toFile().delete(); // What cannot be removed now is left to a sweep.
    }

    /** Now and then removes the offers of processes that were killed before their peer could take them up. */
    void sweep() {
        long nowMillis = System.currentTimeMillis();
        if (nowMillis < nextSweepMillis) {
            return;
        }
        nextSweepMillis = nowMillis + ABANDONED_AFTER.toMillis();
        String[] names = path.toFile().list(); // A glob would start the regular expressions ahead of the first answer.
        if (names == null) {
            return; // The set-up that follows says what is wrong with the directory.
        }
        for (String name : names) {
            if (name.startsWith(PREFIX)) {
                removeIfAbandoned(name, nowMillis);
            }
        }
    }

    /** Restates a failure as what is wrong with the directory. */
    IOException unusable(IOException failure) {
        String reason;
        if (failure instanceof NoSuchFileException) {
            reason = "no such directory";
        } else if (failure instanceof AccessDeniedException) {
            reason = "permission denied";
        } else {
            reason = failure instanceof FileSystemException named ? named.getReason() : failure.getMessage();
        }
        return new IOException("cannot use " + path + ": " + reason, failure);
    }

    private void removeIfAbandoned(String name, long nowMillis) {
        try {
            Path file = path.resolve(name);
            PosixFileAttributes attributes = Files.readAttributes(file, PosixFileAttributes.class, NOFOLLOW_LINKS);
            if (attributes.lastModifiedTime().toMillis() < nowMillis - ABANDONED_AFTER.toMillis()
                    && attributes.isRegularFile()
                    && attributes.owner().equals(self())) {
                Files.delete(file);
            }
        } catch (IOException | InvalidPathException | UnsupportedOperationException ignored) {
            // Most likely its handshake has just removed it.
        }
    }

    /** A user name would not do: in a container there is often none. */
    private UserPrincipal self() throws IOException {
        UserPrincipal user = self;
        if (user == null) {
            user = probe();
            self = user;
        }
        return user;
    }

    private Path fileOf(UUID id) {
        return path.resolve(PREFIX + id);
    }
}
