package io.rds4j.transport.internal.sim;

import java.nio.ByteBuffer;
import java.util.SplittableRandom;

/**
 * The bytes of one send. They begin and end with its number, and in between are a stretch of noise that starts where
 * the number says, so a piece in the wrong place shows. An empty one has no room for any of that.
 */
record Payload(long number, int length) {
    static final int MAX_BYTES = 16 << 20;
    static final int MIN_STAMPED_BYTES = 2 * Long.BYTES;

    private static final int STARTS = 251;
    private static final byte[] NOISE = new byte[MAX_BYTES + STARTS];

    static {
        new SplittableRandom(0).nextBytes(NOISE);
    }

    ByteBuffer[] parts() {
        return length == 0 ? new ByteBuffer[0] : new ByteBuffer[] {stamp(), noise(), stamp()};
    }

    ByteBuffer joined() {
        return ByteBuffer.allocate(length)
                .put(stamp())
                .put(noise())
                .put(stamp())
                .flip();
    }

    boolean matches(ByteBuffer bytes) {
        return bytes.limit() == length
                && (length == 0
                        || (bytes.getLong(0) == number
                                && bytes.getLong(length - Long.BYTES) == number
                                && bytes.slice(Long.BYTES, length - MIN_STAMPED_BYTES)
                                        .equals(noise())));
    }

    private ByteBuffer stamp() {
        return ByteBuffer.allocate(Long.BYTES).putLong(0, number);
    }

    private ByteBuffer noise() {
        return ByteBuffer.wrap(NOISE, (int) (number % STARTS), length - MIN_STAMPED_BYTES);
    }
}
