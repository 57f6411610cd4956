package io.rds4j.internal;

import io.rds4j.MemoryKey;
import io.rds4j.MemoryRegion;
import io.rds4j.transport.internal.socket.OpenNode;
import io.rds4j.transport.internal.socket.OwnedRegion;
import java.io.IOException;

/** The transport's region, with the API's keys. */
public final class PublicOwnedRegion extends OwnedRegion implements MemoryRegion {
    public PublicOwnedRegion(OpenNode node, int bytes) throws IOException {
        super(node, bytes);
    }

    @Override
    public MemoryKey grant(int offset, int length, Access... access) {
        return MemoryKey.decode(grant(offset, length, access, false));
    }

    @Override
    public MemoryKey grantOnce(int offset, int length, Access... access) {
        return MemoryKey.decode(grant(offset, length, access, true));
    }

    @Override
    public void revoke(MemoryKey key) {
        if (key.length() < 0) {
            throw new IllegalArgumentException(
                    "The key has arrived as a cookie, so it names no grant of this node: revoke the one that grant"
                            + " returned");
        }
        revoke(key.encode());
    }
}
