package io.rds4j.internal;

import io.rds4j.MemoryKey;
import io.rds4j.MemoryRegion;
import io.rds4j.transport.internal.remote.Region;
import io.rds4j.transport.internal.remote.Right;
import io.rds4j.transport.internal.runtime.Awaited;
import io.rds4j.transport.internal.socket.Node;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.EnumSet;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;

/** Brings an application's calls on its region into the engine's turn. */
final class OwnedRegion implements MemoryRegion {
    private final Node node;
    private final Region region;
    private final ByteBuffer bytes;

    OwnedRegion(Node node, Region region, ByteBuffer bytes) {
        this.node = node;
        this.region = region;
        this.bytes = bytes;
    }

    @Override
    public ByteBuffer buffer() {
        return bytes.duplicate().order(ByteOrder.nativeOrder());
    }

    @Override
    public MemoryKey grant(int offset, int length, Access... access) {
        return newKey(offset, length, access, false);
    }

    @Override
    public MemoryKey grantOnce(int offset, int length, Access... access) {
        return newKey(offset, length, access, true);
    }

    @Override
    public void revoke(MemoryKey key) {
        if (key.length() < 0) {
            throw new IllegalArgumentException(
                    "The key has arrived as a cookie, so it names no grant of this node: revoke the one that grant returned");
        }
        UUID secret = MemoryKeys.secretOf(key);
        node.loop().run(() -> region.revoke(secret));
        await(() -> !region.isReachableBy(secret));
    }

    @Override
    public void close() {
        node.loop().run(region::close);
        await(() -> !region.isReachable());
    }

    @Override
    public String toString() {
        return "MemoryRegion[" + bytes.capacity() + " bytes]";
    }

    private MemoryKey newKey(int offset, int length, Access[] access, boolean once) {
        Set<Right> rights = EnumSet.noneOf(Right.class);
        for (Access kind : access) {
            rights.add(Right.valueOf(kind.name()));
        }
        return MemoryKeys.of(node.loop().call(() -> region.grant(offset, length, rights, once)), length);
    }

    /** A wait that does not spin asks its condition in the turn only. */
    private void await(BooleanSupplier condition) {
        node.blocker().await(Awaited.of(condition, region::waiters), Durations.NEVER, false);
    }
}
