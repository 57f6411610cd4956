package io.rds4j.internal;

import io.rds4j.MemoryKey;
import java.nio.ByteBuffer;
import java.util.UUID;

/** What is in a key: its secret (16 bytes) and the length of its range (8), big-endian. */
final class MemoryKeys {
    private MemoryKeys() {}

    static MemoryKey of(UUID secret, long length) {
        return MemoryKey.decode(ByteBuffer.allocate(MemoryKey.BYTES)
                .putLong(secret.getMostSignificantBits())
                .putLong(secret.getLeastSignificantBits())
                .putLong(length)
                .flip());
    }

    static UUID secretOf(MemoryKey key) {
        ByteBuffer bytes = key.encode();
        return new UUID(bytes.getLong(), bytes.getLong());
    }
}
