package io.rds4j.transport.internal.remote;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.agrona.BufferUtil;
import org.jspecify.annotations.Nullable;

/** Finds the open region that a caller's buffer is a view of. It keeps nothing from the collector. Any thread may add. */
final class RegionIndex {
    private final ConcurrentNavigableMap<Long, Entry> byAddress = new ConcurrentSkipListMap<>();
    private final ReferenceQueue<ByteBuffer> collected = new ReferenceQueue<>();
    private final Memory memory;

    /** Lasts as long as any view of the bytes, since an application may keep a buffer and drop its region. */
    private final class Entry extends WeakReference<ByteBuffer> {
        final long address;
        private WeakReference<Region> region;

        Entry(Region region) {
            super(region.bytes, collected);
            this.region = new WeakReference<>(region);
            address = region.address;
        }

        @Nullable
        Region region() {
            ByteBuffer bytes = get();
            Region known = region.get();
            if (known == null && bytes != null) {
                known = new Region(memory, bytes);
                region = new WeakReference<>(known);
            }
            return known;
        }
    }

    RegionIndex(Memory memory) {
        this.memory = memory;
    }

    void add(Region region) {
        for (Entry stale; (stale = (Entry) collected.poll()) != null; ) {
            byAddress.remove(stale.address, stale);
        }
        byAddress.put(region.address, new Entry(region));
    }

    void remove(Region region) {
        byAddress.remove(region.address);
    }

    /** The region that holds all that remains of the buffer, if any. */
    @Nullable
    Region holding(ByteBuffer buffer) {
        if (!buffer.isDirect()) {
            return null;
        }
        var entry = byAddress.floorEntry(addressOf(buffer));
        Region region = entry == null ? null : entry.getValue().region();
        return region != null
                        && Request.isWithin(
                                addressOf(buffer) - region.address, buffer.remaining(), region.bytes.capacity())
                ? region
                : null;
    }

    /** That of the byte at its position. */
    static long addressOf(ByteBuffer direct) {
        return BufferUtil.address(direct) + direct.position();
    }
}
