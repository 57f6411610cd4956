package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvContext;
import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.SVCRegMr;
import io.rds4j.transport.internal.buffer.Slab;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.agrona.BufferUtil;
import org.jspecify.annotations.Nullable;

/**
 * A node's protection domain on one adapter, shared by its queue pairs there. It closes with the last of them, unless
 * it is {@linkplain Verbs#retain retained}, and so do its regions. Thread-safe.
 */
public final class Device {
    /** Guarded by the lock of {@link Verbs}. */
    int users;

    /** Keeps the context valid while there is no queue pair. Guarded like {@link #users}. */
    @Nullable
    CmId anchor;

    private final Verbs verbs;
    private final IbvPd domain;
    private final Set<Registration> regions = ConcurrentHashMap.newKeySet();
    private final Map<Slab, Registration> slabs = new ConcurrentHashMap<>();

    Device(Verbs verbs, IbvContext context) throws IOException {
        this.verbs = verbs;
        domain = context.allocPd();
    }

    /**
     * Pins part of a direct buffer. The caller must not free it while the region is open. Any peer of this node on this
     * device that knows the key has the access given.
     */
    public synchronized Registration register(
            ByteBuffer memory, int offset, int length, Set<Registration.Access> access) throws IOException {
        Objects.checkFromIndexSize(offset, length, memory.capacity());
        long address = BufferUtil.address(memory) + offset;
        SVCRegMr call = domain.regMr(address, length, Registration.flags(access));
        try {
            long base = access.isEmpty() ? address : address % Natives.pageBytes();
            Registration region = new Registration(this, call.execute().getMr(), memory, base);
            regions.add(region);
            return region;
        } catch (IOException failure) {
            throw new IOException(
                    "cannot register " + length + " bytes (" + failure.getMessage() + "): "
                            + RdmaSupport.RAISE_LOCKED_MEMORY,
                    failure);
        } finally {
            call.free();
        }
    }

    /** The region of a slab that the caller holds a chunk of. It is registered once, and closes before it is freed. */
    public Registration registrationOf(Slab slab) throws IOException {
        Registration region = slabs.get(slab);
        return region != null ? region : registerSlab(slab);
    }

    IbvPd domain() {
        return domain;
    }

    synchronized void forget(Slab slab) {
        Registration region = slabs.remove(slab);
        if (region != null) {
            region.close();
        }
    }

    synchronized void deregister(Registration region, IbvMr registration) {
        if (regions.remove(region)) {
            Cleanup.quietly(() -> registration.deregMr().execute().free());
        }
    }

    synchronized void close() {
        slabs.clear();
        List.copyOf(regions).forEach(Registration::close);
        Cleanup.quietly(domain::deallocPd);
        if (anchor != null) {
            anchor.close();
        }
    }

    private Registration registerSlab(Slab slab) throws IOException {
        verbs.deregisterBeforeFree(slab); // Outside our lock, since a slab holds its own while it runs the hook.
        synchronized (this) {
            Registration region = slabs.get(slab);
            if (region == null) {
                try {
                    region = register(slab.bytes(), 0, slab.bytes().capacity(), Set.of());
                } catch (IOException failure) {
                    verbs.noteShortage(String.valueOf(failure.getMessage()));
                    throw failure;
                }
                slabs.put(slab, region);
            }
            return region;
        }
    }
}
