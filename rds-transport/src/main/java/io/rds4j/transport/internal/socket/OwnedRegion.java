package io.rds4j.transport.internal.socket;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.remote.Keys;
import io.rds4j.transport.internal.remote.Memory;
import io.rds4j.transport.internal.remote.Region;
import io.rds4j.transport.internal.remote.Right;
import io.rds4j.transport.internal.runtime.Awaited;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.EnumSet;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;

/** Memory that peers may be granted, and its owner's calls on it. */
public class OwnedRegion {
    private static final int MAX_BYTES = Integer.MAX_VALUE - Long.BYTES;

    private final Node node;
    private final Region region;
    private final ByteBuffer bytes;

    /** Allocates the memory. */
    protected OwnedRegion(OpenNode owner, int size) throws IOException {
        if (size < 0 || size > MAX_BYTES) {
            throw new IllegalArgumentException("The size is " + size + ": a region has 0 to " + MAX_BYTES);
        }
        Memory memory = owner.memory();
        owner.checkOpen();
        node = owner.transport();
        bytes = allocateAligned(size);
        region = memory.newRegion(bytes);
    }

    public ByteBuffer buffer() {
        return bytes.duplicate().order(ByteOrder.nativeOrder());
    }

    public void close() {
        node.runner().run(region::close);
        await(() -> !region.isReachable());
    }

    @Override
    public String toString() {
        return "MemoryRegion[" + bytes.capacity() + " bytes]";
    }

    /** Grants the rights that have the names of {@code access}, and returns the encoded key. */
    protected ByteBuffer grant(int offset, int length, Enum<?>[] access, boolean once) {
        Set<Right> rights = EnumSet.noneOf(Right.class);
        for (Enum<?> kind : access) {
            rights.add(Right.valueOf(kind.name()));
        }
        UUID secret = node.runner().call(() -> region.grant(offset, length, rights, once));
        return ByteBuffer.wrap(Keys.encode(secret, length));
    }

    protected void revoke(ByteBuffer encodedKey) {
        UUID secret = secretOf(encodedKey);
        node.runner().run(() -> region.revoke(secret));
        await(() -> !region.isReachableBy(secret));
    }

    static UUID secretOf(ByteBuffer encodedKey) {
        return Keys.secretAt(new SafeBuffer(encodedKey), 0);
    }

    private static ByteBuffer allocateAligned(int size) throws IOException {
        try {
            ByteBuffer exact = ByteBuffer.allocateDirect(size); // Not a slice, so that its views keep it reachable.
            if (exact.alignmentOffset(0, Long.BYTES) == 0) {
                return exact;
            }
            ByteBuffer padded = ByteBuffer.allocateDirect(size + Long.BYTES);
            return padded.slice(-padded.alignmentOffset(0, Long.BYTES) & (Long.BYTES - 1), size);
        } catch (OutOfMemoryError noDirectMemory) {
            throw new IOException(
                    "No room for a region of " + size + " bytes: raise -XX:MaxDirectMemorySize", noDirectMemory);
        }
    }

    /** Waits for the peers, and then for the adapters, which take a while to unpin a large range. */
    private void await(BooleanSupplier condition) {
        node.waits().await(Awaited.of(condition, region::waiters), Timers.NEVER, false);
        region.awaitWindowsClosed();
    }
}
