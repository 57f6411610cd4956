package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.buffer.PerDatagram;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.queue.Target;
import java.net.InetAddress;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.agrona.collections.Hashing;
import org.jspecify.annotations.Nullable;

/**
 * A socket's recent flows, which spares a send the engine and an address object. Any entry may be lost, to a
 * collision or a race, and is then looked up again.
 */
final class FlowCache {
    private static final int FIRST_SLOTS = 8;
    private static final int MAX_SLOTS = 32_768;

    private volatile AtomicReferenceArray<@Nullable Entry> slots = new AtomicReferenceArray<>(FIRST_SLOTS);

    /** Most sockets have one destination, and are spared the chain of loads behind a hash code. */
    private volatile @Nullable Entry newest;

    private record Entry(InetAddress address, int port, Flow flow) {}

    @SuppressWarnings("ReferenceEquality")
    @PerDatagram
    @Nullable
    Flow get(InetAddress address, int port) {
        Entry entry = newest;
        if (entry != null
                && entry.port == port
                && entry.address == address
                && !entry.flow.backlog().isClosed()) {
            return entry.flow;
        }
        AtomicReferenceArray<@Nullable Entry> table = slots;
        entry = table.get(Hashing.hash(hash(address, port), table.length() - 1));
        return entry != null
                        && entry.port == port
                        && Target.isSameHost(entry.address, address)
                        && !entry.flow.backlog().isClosed()
                ? entry.flow
                : null;
    }

    /** Grows when two open flows want one slot. */
    void put(InetAddress address, int port, Flow flow) {
        Entry entry = new Entry(address, port, flow);
        newest = entry;
        AtomicReferenceArray<@Nullable Entry> table = slots;
        Entry evicted = table.getAndSet(Hashing.hash(hash(address, port), table.length() - 1), entry);
        if (evicted != null
                && evicted.flow != flow
                && !evicted.flow.backlog().isClosed()
                && table.length() < MAX_SLOTS) {
            slots = new AtomicReferenceArray<>(2 * table.length());
        }
    }

    private static int hash(InetAddress address, int port) {
        return address.hashCode() * 31 + port;
    }
}
