package io.rds4j.transport.internal.fabric.verbs;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Finds and loads libdisni: a user's own build on the library path, or else the one in {@code rds-rdma-native}. */
final class NativeLibrary {
    private static final String FILE_NAME = "libdisni.so";
    private static final String RESOURCE = "META-INF/native/linux-" + System.getProperty("os.arch") + "/" + FILE_NAME;

    /** Changes whenever {@link Natives} does, as in binding.h. */
    private static final int REVISION = 2;

    private static boolean loaded;

    private NativeLibrary() {}

    static boolean isPresent() {
        return isOnLibraryPath() || packaged() != null;
    }

    static synchronized void load() throws IOException {
        if (!loaded) {
            URL packaged = packaged();
            if (packaged == null || isOnLibraryPath()) {
                System.loadLibrary("disni");
            } else {
                loadCopyOf(packaged);
            }
            loaded = true;
        }
        if (!isOfThisRevision()) {
            throw new IOException(FILE_NAME + " was not built for this version of rds4j: replace it");
        }
    }

    private static boolean isOfThisRevision() {
        try {
            return Natives.revision() == REVISION;
        } catch (UnsatisfiedLinkError olderOrDisnisOwn) {
            return false;
        }
    }

    /** The copy's name is random, only its owner can write it, and it is deleted as soon as it is mapped. */
    private static void loadCopyOf(URL packaged) throws IOException {
        Path copy;
        try {
            copy = Files.createTempFile("rds4j-", "-" + FILE_NAME);
        } catch (IOException failure) {
            throw new IOException(
                    FILE_NAME + " cannot be unpacked (" + failure + "): set java.io.tmpdir to a writable folder",
                    failure);
        }
        try {
            try (InputStream from = packaged.openStream();
                    OutputStream to = Files.newOutputStream(copy)) {
                from.transferTo(to);
            }
            System.load(copy.toAbsolutePath().toString());
            Natives.answerToLoadLibrary();
        } catch (UnsatisfiedLinkError failure) {
            throw new IOException(
                    FILE_NAME + " cannot be loaded (" + failure.getMessage() + "): it needs libibverbs and librdmacm,"
                            + " and a java.io.tmpdir that is not mounted noexec",
                    failure);
        } finally {
            Files.deleteIfExists(copy);
        }
    }

    private static @Nullable URL packaged() {
        return NativeLibrary.class.getClassLoader().getResource(RESOURCE);
    }

    private static boolean isOnLibraryPath() {
        return Arrays.stream(System.getProperty("java.library.path", "").split(File.pathSeparator, -1))
                .anyMatch(folder -> new File(folder.isEmpty() ? "." : folder, FILE_NAME).isFile());
    }
}
