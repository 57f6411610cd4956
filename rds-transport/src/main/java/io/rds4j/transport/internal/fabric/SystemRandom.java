package io.rds4j.transport.internal.fabric;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.UUID;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Numbers that nobody can guess, for ids, tokens and keys. On Linux they come straight from the kernel, where {@link
 * SecureRandom} gets its own: starting that loads some 80 classes ahead of a node's first answer. Thread-safe.
 */
public final class SystemRandom implements RandomGenerator {
    public static final SystemRandom INSTANCE =
            new SystemRandom("Linux".equals(System.getProperty("os.name")) ? "/dev/urandom" : null);

    /** Not a channel, which an interrupt would close. */
    private final @Nullable InputStream device;

    private volatile @Nullable SecureRandom fallback;

    SystemRandom(@Nullable String devicePath) {
        device = devicePath == null ? null : open(devicePath);
    }

    @Override
    public long nextLong() {
        byte[] bytes = new byte[Long.BYTES];
        nextBytes(bytes);
        return ByteBuffer.wrap(bytes).getLong();
    }

    @Override
    public void nextBytes(byte[] bytes) {
        try {
            if (device != null && device.readNBytes(bytes, 0, bytes.length) == bytes.length) {
                return;
            }
        } catch (IOException ignored) {
            // The JDK has other sources.
        }
        SecureRandom jdk = fallback;
        if (jdk == null) {
            jdk = new SecureRandom();
            fallback = jdk;
        }
        jdk.nextBytes(bytes);
    }

    /** 128 random bits, with none set aside for a version. */
    public UUID nextUuid() {
        return new UUID(nextLong(), nextLong());
    }

    private static @Nullable InputStream open(String path) {
        try {
            return new FileInputStream(path);
        } catch (IOException | SecurityException unavailable) {
            return null;
        }
    }
}
