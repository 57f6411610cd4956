package io.rds4j.transport.internal.fabric.verbs;

import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.ring.Adapter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Remote memory's view of a queue pair and its device. */
final class VerbsAdapter implements Adapter {
    private final CmId id;
    private final Queues queues;
    private final Device device;
    private final Operations operations;

    VerbsAdapter(CmId id, Queues queues) {
        this.id = id;
        this.queues = queues;
        device = queues.device;
        operations = queues.operations;
    }

    @Override
    public boolean hasAtomics() {
        return device.capabilities.atomics();
    }

    @Override
    public Window expose(ByteBuffer memory, int offset, int length, Access access) {
        int flags = flagsOf(access);
        boolean bound = access.once() && queues.bindsWindows;
        var registration = device.registerSoon(memory, offset, length, bound ? Registration.BINDS_WINDOWS : flags);
        return new Registered(registration, true, () -> device.closeSoon(registration, length)) {
            @Override
            public boolean bind() {
                if (bound) {
                    registration.join().bindWindow(queues.chain, flags);
                }
                return bound;
            }
        };
    }

    @Override
    public Window exposeAcrossLinks(ByteBuffer memory, int offset, int length, boolean read, boolean write)
            throws IOException {
        id.verbs.retain(device, id.localAddress().getAddress());
        // Always pinned: a cookie has no room for the whole address that paging on demand would need.
        var registration = device.pinSoon(memory, offset, length, flagsOf(new Access(read, write, false, false)));
        return new Registered(registration, true, () -> {
            CompletableFuture<Void> closed = device.closeSoon(registration, length);
            id.verbs.worker.execute(() -> id.verbs.release(device));
            return closed;
        });
    }

    @Override
    public Window pin(ByteBuffer memory) {
        return new Registered(device.share(memory), false, () -> device.unshare(memory));
    }

    @Override
    public int room() {
        return operations.room();
    }

    @Override
    public int maxPieces(boolean read) {
        int entries = queues.gatherEntries;
        return read ? Math.max(1, Math.min(entries, device.capabilities.readGatherEntries())) : entries;
    }

    @Override
    public void read(Chunk into, int length, long remoteAddress, int remoteKey) throws IOException {
        add(RequestChain.READ, into, length).target(remoteAddress, remoteKey);
    }

    @Override
    public void write(Chunk from, int length, long remoteAddress, int remoteKey) throws IOException {
        add(RequestChain.WRITE, from, length).target(remoteAddress, remoteKey);
    }

    @Override
    public void transfer(boolean read, List<Piece> pieces, long remoteAddress, int remoteKey) {
        RequestChain request = operations.add(read ? RequestChain.READ : RequestChain.WRITE);
        for (Piece piece : pieces) {
            request.gather(
                    piece.window().address() + piece.offset(),
                    piece.length(),
                    piece.window().key());
        }
        request.target(remoteAddress, remoteKey);
    }

    @Override
    public void fetchAndAdd(Chunk into, long remoteAddress, int remoteKey, long addend) throws IOException {
        add(RequestChain.FETCH_AND_ADD, into, Long.BYTES).targetWord(remoteAddress, remoteKey, addend, 0);
    }

    @Override
    public void compareAndSwap(Chunk into, long remoteAddress, int remoteKey, long expected, long replacement)
            throws IOException {
        add(RequestChain.COMPARE_AND_SWAP, into, Long.BYTES)
                .targetWord(remoteAddress, remoteKey, expected, replacement);
    }

    @Override
    public void post(Runnable onSuccess, Runnable onDenied) {
        operations.endChain(onSuccess, onDenied);
    }

    @Override
    public void fenceNextFrame() {
        queues.frames.fenceNext();
    }

    @Override
    public void invalidateWithNextFrame(int remoteKey) {
        if (device.capabilities.invalidates()) {
            queues.frames.invalidateWithNext(remoteKey);
        }
    }

    private RequestChain add(int opcode, Chunk chunk, int length) throws IOException {
        Registration slab = device.registrationOf(chunk.slab());
        return operations.add(opcode).gather(slab.address(chunk.offset()), length, slab.localKey());
    }

    private static int flagsOf(Access access) {
        return (access.read() ? Registration.REMOTE_READ : 0)
                | (access.write() ? Registration.REMOTE_WRITE : 0)
                | (access.atomic() ? Registration.REMOTE_ATOMIC : 0);
    }

    private static class Registered implements Window {
        private final CompletableFuture<Registration> opened;
        private final CompletableFuture<Void> closed = new CompletableFuture<>();
        private final boolean forPeers;
        private final Supplier<CompletableFuture<Void>> closer;

        Registered(CompletableFuture<Registration> opened, boolean forPeers, Supplier<CompletableFuture<Void>> closer) {
            this.opened = opened;
            this.forPeers = forPeers;
            this.closer = closer;
        }

        @Override
        public boolean isOpening() {
            return !opened.isDone();
        }

        @Override
        public @Nullable String failure() {
            return opened.isCompletedExceptionally()
                    ? opened.handle((none, failure) -> String.valueOf(failure.getMessage()))
                            .join()
                    : null;
        }

        @Override
        public void whenOpened(Runnable action) {
            var unused = opened.whenComplete((registration, failure) -> action.run());
        }

        @Override
        public long address() {
            return opened.join().address(0);
        }

        @Override
        public int key() {
            return forPeers ? opened.join().remoteKey() : opened.join().localKey();
        }

        @Override
        public void close() {
            var unused = closer.get().whenComplete((none, failure) -> closed.complete(null));
        }

        @Override
        public boolean isClosed() {
            return closed.isDone();
        }

        @Override
        public void awaitClosed() {
            closed.join();
        }
    }
}
