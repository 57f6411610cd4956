package io.rds4j.transport.internal.remote;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.queue.Waiters;
import io.rds4j.transport.internal.ring.Adapter;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Memory that this node owns, with the grants through which peers can still reach it. */
public final class Region {
    final SafeBuffer buffer;
    final ByteBuffer bytes;

    RegionIndex.@Nullable Entry entry;

    /** The links that use it as the local end of our own operations. */
    final Set<Grant.Hold> pins = new LinkedHashSet<>();

    private final Memory memory;
    private final Map<UUID, Grant> grants = new ConcurrentHashMap<>();
    private final Waiters waiters = new Waiters();
    private final Set<Adapter.Window> closing = ConcurrentHashMap.newKeySet();
    private boolean closed;

    Region(Memory memory, ByteBuffer bytes) {
        this.memory = memory;
        this.bytes = bytes;
        buffer = new SafeBuffer(bytes);
    }

    /** Opens a range to whoever has the returned key. */
    public UUID grant(int offset, int length, Set<Right> rights, boolean once) {
        if (closed) {
            throw new IllegalStateException("The region is closed: allocate another");
        }
        Objects.checkFromIndexSize(offset, length, bytes.capacity());
        if (rights.isEmpty()) {
            throw new IllegalArgumentException("The grant allows nothing: name READ, WRITE or ATOMIC");
        }
        if (rights.contains(Right.ATOMIC) && memory.usesCookies()) {
            throw new IllegalArgumentException("The grant allows ATOMIC, but " + Memory.NO_ATOMICS + ": leave it out");
        }
        if (rights.contains(Right.ATOMIC) && offset % Long.BYTES != 0) {
            throw new IllegalArgumentException("The offset is " + offset + ": for atomics, use a multiple of 8");
        }
        Grant grant = new Grant(this, memory.newKey(), offset, length, EnumSet.copyOf(rights), once);
        grants.put(grant.key, grant);
        memory.add(grant);
        return grant.key;
    }

    /** Begins to end a grant. That is over at once, unless a peer's adapter has a lease on it. */
    public void revoke(UUID key) {
        Grant grant = grants.get(key);
        if (grant != null) {
            grant.revoke();
        } else if (memory.find(key) != null) {
            throw new IllegalArgumentException("The key belongs to another region: revoke it there");
        }
    }

    /** Revokes every grant, and makes no more. */
    public void close() {
        closed = true;
        List.copyOf(grants.values()).forEach(Grant::revoke);
        if (entry != null) {
            memory.regions.remove(entry);
        }
        List.copyOf(pins).forEach(Grant.Hold::recall);
    }

    /** Whether a peer may still get at the memory through this key, other than until {@link #awaitWindowsClosed}. For any thread. */
    public boolean isReachableBy(UUID key) {
        return grants.containsKey(key);
    }

    /** Whether a peer may still get at the memory. For any thread. */
    public boolean isReachable() {
        return !grants.isEmpty();
    }

    /** Woken whenever a grant has ended. */
    public Waiters waiters() {
        return waiters;
    }

    /** Blocks until the adapters have let go of the grants that have ended so far. For any thread but the engine's. */
    public void awaitWindowsClosed() {
        List.copyOf(closing).forEach(Adapter.Window::awaitClosed);
    }

    void close(Adapter.Window window) {
        window.close();
        closing.add(window);
        closing.removeIf(Adapter.Window::isClosed);
    }

    void onEnded(Grant grant) {
        if (grants.remove(grant.key) != null) {
            memory.remove(grant);
            waiters.wakeAll();
        }
    }
}
