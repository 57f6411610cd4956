package io.rds4j;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Opens a range of a {@link MemoryRegion} to whoever holds it. It has 128 random bits, so it cannot be guessed: treat
 * it as a password.
 *
 * <p>Send it as the last bytes of a datagram, from the owner's node to the peer that will use it. That works on every
 * transport with remote memory, and {@link Transport#LINUX_RDMA} requires it: there those bytes travel as Linux's
 * <em>cookie</em>, and a cookie that arrives is put at the end of its datagram as a key. Such a key is not equal to the
 * owner's, and has only the adapter's 32 bits, which can be guessed.
 */
public final class MemoryKey {
    /** The size of an encoded key. */
    public static final int BYTES = 24;

    private final byte[] bytes;

    private MemoryKey(byte[] bytes) {
        this.bytes = bytes;
    }

    /**
     * Takes a key from the buffer's next {@link #BYTES} bytes, whatever its byte order.
     *
     * @throws IllegalArgumentException if fewer remain
     */
    public static MemoryKey decode(ByteBuffer from) {
        if (from.remaining() < BYTES) {
            throw new IllegalArgumentException("A key has " + BYTES + " bytes, but only " + from.remaining()
                    + " remain: pass all that MemoryKey.encode returned");
        }
        byte[] bytes = new byte[BYTES];
        from.get(bytes);
        return new MemoryKey(bytes);
    }

    /** A new buffer of {@link #BYTES} bytes, ready to be sent or put into a larger one. */
    public ByteBuffer encode() {
        return ByteBuffer.wrap(bytes.clone());
    }

    /** The size of the granted range. Offsets count from its start. -1 if it came as a cookie, which does not say. */
    public long length() {
        return ByteBuffer.wrap(bytes).getLong(BYTES - Long.BYTES);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof MemoryKey key && MessageDigest.isEqual(bytes, key.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    /** Leaves out the secret, so that it is safe to log. */
    @Override
    public String toString() {
        return "MemoryKey[" + (length() < 0 ? "cookie" : length() + " bytes") + "]";
    }
}
