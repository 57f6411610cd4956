package io.rds4j.transport.internal.remote;

import static java.nio.ByteOrder.BIG_ENDIAN;

import io.rds4j.transport.internal.wire.Cookie;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a key, big-endian: a secret, and the length of its range. In one that arrived as a {@link Cookie}, the
 * cookie and its sender stand in for the secret.
 *
 * <pre>
 * 0 secret (16)                                       | 16 length (8)
 * 0 zero (4) | 4 owner's IPv4 address (4) | 8 cookie (8) | 16 all ones (8)
 * </pre>
 */
public final class Keys {
    public static final int BYTES = 24;

    private static final long UNKNOWN_LENGTH = -1;

    private Keys() {}

    public static byte[] encode(UUID secret, long length) {
        return ByteBuffer.allocate(BYTES)
                .putLong(secret.getMostSignificantBits())
                .putLong(secret.getLeastSignificantBits())
                .putLong(length)
                .array();
    }

    /** The key for a cookie that {@code owner} has sent. */
    public static byte[] encode(Cookie cookie, InetAddress owner) {
        return encode(new UUID(numberOf(owner), cookie.bits()), UNKNOWN_LENGTH);
    }

    public static UUID secretAt(DirectBuffer bytes, int offset) {
        return new UUID(firstWordAt(bytes, offset), bytes.getLong(offset + Long.BYTES, BIG_ENDIAN));
    }

    /** The secret's most significant bits. */
    static long firstWordAt(DirectBuffer bytes, int offset) {
        return bytes.getLong(offset, BIG_ENDIAN);
    }

    /** Null unless it came from {@code owner}: cookies are small numbers, so another host may well have the same. */
    static @Nullable Cookie cookieIn(UUID secret, InetAddress owner) {
        return secret.getMostSignificantBits() == numberOf(owner) ? cookieIn(secret) : null;
    }

    static Cookie cookieIn(UUID secret) {
        return Cookie.fromBits(secret.getLeastSignificantBits());
    }

    private static long numberOf(InetAddress ipv4) {
        return Integer.toUnsignedLong(ByteBuffer.wrap(ipv4.getAddress()).getInt());
    }
}
