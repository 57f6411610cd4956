package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvContext;
import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.SVCRegMr;
import io.rds4j.transport.internal.buffer.Slab;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.agrona.BufferUtil;
import org.jspecify.annotations.Nullable;

/**
 * A node's protection domain on one adapter, shared by its queue pairs there. It closes with the last of them, unless
 * it is {@linkplain Verbs#retain retained}, and so do its registrations. It has no lock, so that the worker's long
 * registrations never hold up the engine's short ones.
 */
final class Device {
    /** Pinning and unpinning take time in proportion to the length, so the engine does neither for more than this. */
    private static final int MAX_SMALL_BYTES = 1024 * 1024;

    final Capabilities capabilities;

    /** Guarded by the lock of {@link Verbs}. */
    int users;

    /** Keeps the context valid while there is no queue pair. Guarded like {@link #users}. */
    @Nullable
    CmId anchor;

    private final Verbs verbs;
    private final IbvPd domain;
    private final Set<Registration> registrations = ConcurrentHashMap.newKeySet();
    private final Map<Slab, Registration> slabs = new ConcurrentHashMap<>();

    /** For the engine only. */
    private final IdentityHashMap<ByteBuffer, Shared> shared = new IdentityHashMap<>();

    private static final class Shared {
        final CompletableFuture<Registration> registration;
        int users;

        Shared(CompletableFuture<Registration> registration) {
            this.registration = registration;
        }
    }

    Device(Verbs verbs, IbvContext context) throws IOException {
        this.verbs = verbs;
        capabilities = Natives.queryDevice(Natives.handle(context));
        domain = context.allocPd();
    }

    /**
     * Registers part of a direct buffer, which the caller must not free meanwhile. Any peer of this node on this device
     * that knows the key has the remote access given.
     */
    Registration register(ByteBuffer memory, int offset, int length, int access) throws IOException {
        Objects.checkFromIndexSize(offset, length, memory.capacity());
        if (length > capabilities.regionBytes()) {
            throw new IOException("cannot register " + length + " bytes: the RDMA device " + capabilities.name()
                    + " takes at most " + capabilities.regionBytes());
        }
        SVCRegMr call = domain.regMr(BufferUtil.address(memory) + offset, length, access | Registration.LOCAL_WRITE);
        Registration registration;
        try {
            registration = new Registration(this, call.execute().getMr(), memory, access);
        } catch (IOException failure) {
            throw new IOException(
                    "cannot register " + length + " bytes (" + failure.getMessage() + "): "
                            + RdmaSupport.RAISE_LOCKED_MEMORY,
                    failure);
        } finally {
            call.free();
        }
        registrations.add(registration);
        try {
            if ((access & Registration.BINDS_WINDOWS) != 0) {
                registration.addWindow();
            }
            return registration;
        } catch (IOException failure) {
            registration.close();
            throw failure;
        }
    }

    /** Like {@link #pinSoon}, but a large range is not pinned if the device can do without. */
    CompletableFuture<Registration> registerSoon(ByteBuffer memory, int offset, int length, int access) {
        boolean onDemand = length > MAX_SMALL_BYTES
                && (access & Registration.BINDS_WINDOWS) == 0
                && ((access & Registration.REMOTE_ATOMIC) == 0
                        ? capabilities.pagesOnDemand()
                        : capabilities.atomicsOnDemand());
        return pinSoon(memory, offset, length, onDemand ? access | Registration.ON_DEMAND : access);
    }

    /** Like {@link #register}, but a large range is left to the worker. */
    CompletableFuture<Registration> pinSoon(ByteBuffer memory, int offset, int length, int access) {
        CompletableFuture<Registration> result = new CompletableFuture<>();
        runBySize(length, () -> {
            try {
                result.complete(registerRegion(memory, offset, length, access));
            } catch (IOException | RuntimeException | OutOfMemoryError failure) {
                result.completeExceptionally(failure);
            }
        });
        return result;
    }

    /** Undoes {@link #registerSoon}, which need not have finished. The result tells when all access has ended. */
    CompletableFuture<Void> closeSoon(CompletableFuture<Registration> registration, int length) {
        return CompletableFuture.runAsync(
                () -> {
                    if (!registration.isCompletedExceptionally()) {
                        registration.join().close(); // It was the earlier job, so this does not wait.
                    }
                },
                job -> runBySize(length, job));
    }

    /** All of a buffer, for local access only. Every link uses the same registration, so that it is pinned once. */
    CompletableFuture<Registration> share(ByteBuffer memory) {
        Shared entry = shared.computeIfAbsent(memory, all -> new Shared(registerSoon(all, 0, all.capacity(), 0)));
        entry.users++;
        return entry.registration;
    }

    CompletableFuture<Void> unshare(ByteBuffer memory) {
        Shared entry = Objects.requireNonNull(shared.get(memory));
        if (--entry.users > 0) {
            return CompletableFuture.completedFuture(null);
        }
        shared.remove(memory);
        return closeSoon(entry.registration, memory.capacity());
    }

    /** That of a slab which the caller holds a chunk of. It is made once, and closes before the slab is freed. */
    Registration registrationOf(Slab slab) throws IOException {
        Registration registration = slabs.get(slab);
        return registration != null ? registration : registerSlab(slab);
    }

    IbvPd domain() {
        return domain;
    }

    void forget(Slab slab) {
        Registration registration = slabs.remove(slab);
        if (registration != null) {
            registration.close();
        }
    }

    void onClosed(Registration registration) {
        registrations.remove(registration);
        verbs.lockedMemory.giveBack(registration.budgetedBytes);
    }

    void close() {
        registrations.forEach(Registration::close);
        Cleanup.quietly(domain::deallocPd);
        if (anchor != null) {
            anchor.close();
        }
    }

    private void runBySize(int length, Runnable job) {
        if (length > MAX_SMALL_BYTES) {
            verbs.worker.execute(job);
        } else {
            job.run();
        }
    }

    private Registration registerRegion(ByteBuffer memory, int offset, int length, int access) throws IOException {
        int pinnedBytes = (access & Registration.ON_DEMAND) == 0 ? length : 0;
        verbs.lockedMemory.take(pinnedBytes);
        try {
            Registration registration = register(memory, offset, length, access);
            registration.budgetedBytes = pinnedBytes;
            return registration;
        } catch (IOException | RuntimeException | OutOfMemoryError failure) {
            verbs.lockedMemory.giveBack(pinnedBytes);
            throw failure;
        }
    }

    private Registration registerSlab(Slab slab) throws IOException {
        verbs.deregisterBeforeFree(slab);
        try {
            Registration registration = register(slab.bytes(), 0, slab.bytes().capacity(), 0);
            slabs.put(slab, registration);
            return registration;
        } catch (IOException failure) {
            verbs.noteShortage(String.valueOf(failure.getMessage()));
            throw failure;
        }
    }
}
