package io.rds4j.internal;

import io.rds4j.MemoryKey;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.remote.Keys;
import java.nio.ByteBuffer;
import java.util.UUID;

/** Converts between the API's keys and the engine's. */
final class MemoryKeys {
    private MemoryKeys() {}

    static MemoryKey of(UUID secret, long length) {
        return MemoryKey.decode(ByteBuffer.wrap(Keys.encode(secret, length)));
    }

    static UUID secretOf(MemoryKey key) {
        return Keys.secretAt(new SafeBuffer(key.encode()), 0);
    }
}
