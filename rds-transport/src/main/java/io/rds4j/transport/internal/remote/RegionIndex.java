package io.rds4j.transport.internal.remote;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.agrona.BufferUtil;
import org.jspecify.annotations.Nullable;

/** Finds the open region that a caller's buffer is a view of. It keeps nothing from the collector. Any thread may add. */
final class RegionIndex {
    private final ConcurrentNavigableMap<Long, Entry> byAddress = new ConcurrentSkipListMap<>();

    /** An address takes Unsafe, which a node without RDMA must not need. So none is read before the first look-up. */
    private final Set<Entry> unplaced = ConcurrentHashMap.newKeySet();

    private final ReferenceQueue<ByteBuffer> collected = new ReferenceQueue<>();
    private final Memory memory;

    /** Lasts as long as any view of the bytes, since an application may keep a buffer and drop its region. */
    final class Entry extends WeakReference<ByteBuffer> {
        private volatile long address;
        private WeakReference<Region> region;

        Entry(Region region) {
            super(region.bytes, collected);
            this.region = new WeakReference<>(region);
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
            remove(stale);
        }
        region.entry = new Entry(region);
        unplaced.add(region.entry);
    }

    void remove(Entry entry) {
        unplaced.remove(entry);
        byAddress.remove(entry.address, entry);
    }

    /** The region that holds all that remains of the buffer, if any. */
    @Nullable
    Region holding(ByteBuffer buffer) {
        if (!buffer.isDirect()) {
            return null;
        }
        unplaced.forEach(this::place);
        var entry = byAddress.floorEntry(addressOf(buffer));
        Region region = entry == null ? null : entry.getValue().region();
        return region != null
                        && Request.isWithin(
                                addressOf(buffer) - addressOf(region.bytes),
                                buffer.remaining(),
                                region.bytes.capacity())
                ? region
                : null;
    }

    private void place(Entry entry) {
        unplaced.remove(entry);
        ByteBuffer bytes = entry.get();
        if (bytes != null) {
            entry.address = addressOf(bytes);
            byAddress.put(entry.address, entry);
        }
    }

    /** That of the byte at its position. */
    static long addressOf(ByteBuffer direct) {
        return BufferUtil.address(direct) + direct.position();
    }
}
