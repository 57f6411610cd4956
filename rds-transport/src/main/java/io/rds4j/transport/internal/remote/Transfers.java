package io.rds4j.transport.internal.remote;

import static java.util.Objects.requireNonNull;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.ring.Adapter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Carries leased operations out on one link's adapter. A transfer is up to 1 MiB of one operation: one chain, in one
 * post. Its bytes move in place while the caller's buffers are views of our regions, and through pooled chunks from the
 * first that is not. Lanes take turns by the transfer, and so few are posted at once that a frame never waits long behind them.
 */
final class Transfers {
    private static final int REQUEST_BYTES = 64 * 1024;
    private static final int MAX_REQUESTS = 16;
    private static final int MAX_TRANSFER_BYTES = MAX_REQUESTS * REQUEST_BYTES;
    private static final int MAX_POSTED_BYTES = 2 * MAX_TRANSFER_BYTES;

    /** Copying a shorter operation is cheap, and spares it the pinning of its whole region. */
    private static final int MIN_IN_PLACE_BYTES = 16 * 1024;

    /** How long the adapter may keep the buffers of an operation that was given up, before the link is replaced. */
    private static final long ABANDONED_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final String NO_ATOMICS = "this host's adapter has no atomics, and the owner leaves them to its own:"
            + " give the owner the transport AUTO";
    private static final String DENIED_BY_ADAPTER = "the owner's adapter refused it: the key is wrong, revoked or used"
            + " up, or does not allow this range or kind of access";

    private final Engine engine;
    private final RegionIndex regions;
    private final Connection connection;
    private final Adapter adapter;
    private final Requester requester;
    private final Staging staging;
    private final Pins pins;
    private final Timers.Timer reclaim;

    /** All work happens here, and so outside the link, which a completion must not call. */
    private final Signal signal;

    private final Set<Lane> line = new LinkedHashSet<>();
    private final Set<Lane> awaitingPins = new LinkedHashSet<>();
    private final ArrayDeque<Chain> posted = new ArrayDeque<>();
    private int postedBytes;
    private boolean closed;

    private final class Chain {
        final Operation operation;
        final Lessee.Tenancy tenancy;
        final long position;
        final List<Chunk> chunks = new ArrayList<>(0);
        final List<Pins.Pin> pins = new ArrayList<>(0);
        int requests;
        int bytes;
        boolean succeeded;
        boolean denied;

        Chain(Operation operation) {
            this.operation = operation;
            tenancy = requireNonNull(operation.tenancy);
            position = operation.issuedBytes;
        }

        long remoteAddress(int start) {
            return tenancy.lease.address() + operation.offset + position + start;
        }

        int bytesOfRequest(int index) {
            return Math.min(REQUEST_BYTES, bytes - index * REQUEST_BYTES);
        }

        boolean isLast() {
            return position + bytes == operation.length;
        }

        void onSuccess() {
            succeeded = true;
            wake();
        }

        void release() {
            chunks.forEach(Chunk::release);
            if (!pins.isEmpty()) {
                pins.forEach(Pins.Pin::release);
                operation.onReturned();
            }
        }
    }

    Transfers(Memory memory, Connection connection, Adapter adapter, Requester requester) {
        engine = memory.engine();
        this.connection = connection;
        this.adapter = adapter;
        this.requester = requester;
        staging = new Staging(memory, this::wake);
        regions = memory.regions;
        pins = new Pins(adapter, engine, this::wake);
        reclaim = engine.timers().newTimer(this::reclaimAbandoned);
        signal = engine.newSignal(this::work);
    }

    void addToLine(Lane lane) {
        if (line.add(lane)) {
            wake();
        }
    }

    /** Comes after the link's close, when the adapter has let go of every chunk. */
    void close() {
        closed = true;
        staging.close();
        try {
            finishChains();
            for (Chain chain : posted) {
                if (chain.denied) {
                    chain.operation.fail(Operation.Failure.ACCESS_DENIED, DENIED_BY_ADAPTER);
                }
            }
        } finally {
            posted.forEach(Chain::release);
            posted.clear();
            pins.close();
            reclaim.cancel();
        }
    }

    private void wake() {
        signal.raise();
        engine.host().wake();
    }

    private void work() {
        try {
            finishChains();
            line.addAll(awaitingPins);
            awaitingPins.clear();
            boolean roomLeft = true;
            while (roomLeft && !closed && !line.isEmpty()) {
                roomLeft = serve(line.iterator().next());
            }
        } catch (IOException | RuntimeException | OutOfMemoryError failure) {
            if (failure instanceof RuntimeException bug) {
                engine.host().onInternalError(bug);
            }
            posted.forEach(chain -> chain.succeeded = false);
            connection.dropLink(Objects.toString(failure.getMessage(), failure.toString()));
        }
    }

    /** Returns false if the lane must keep its place until a chain has ended, so that small ones cannot starve it. */
    private boolean serve(Lane lane) throws IOException {
        Operation operation = lane.ready(requester);
        if (operation == null || operation.path != Operation.Path.ADAPTER) {
            line.remove(lane);
        } else if (requireNonNull(operation.tenancy).isOver()) {
            line.remove(lane);
            if (!lane.hasIssued()) { // Or it would end before those ahead of it, whose ends bring us back here.
                operation.fail(Operation.Failure.ACCESS_DENIED, Status.NO_GRANT.detail);
            }
        } else if (operation.length == 0) { // An adapter would not even look at the key.
            line.remove(lane);
            if (!lane.hasIssued()) {
                operation.succeed(0);
            }
        } else if (operation.atomic != null
                && !adapter.hasAtomics()) { // In a frame it would not be atomic with others.
            line.remove(lane);
            if (!lane.hasIssued()) {
                operation.fail(Operation.Failure.ACCESS_DENIED, NO_ATOMICS);
            }
        } else {
            return transfer(lane, operation);
        }
        return true;
    }

    private boolean transfer(Lane lane, Operation operation) throws IOException {
        int bytes = (int) Math.min(MAX_TRANSFER_BYTES, operation.length - operation.issuedBytes);
        int requests = (bytes - 1) / REQUEST_BYTES + 1;
        if (!posted.isEmpty() && (requests > adapter.room() || postedBytes + bytes > MAX_POSTED_BYTES)) {
            return false;
        }
        Pins.Pin pin = pinOfNextPiece(operation);
        if (pin != null && !pin.isOpen()) {
            line.remove(lane);
            awaitingPins.add(lane);
            return true;
        }
        Chain chain = new Chain(operation);
        if (pin != null) {
            addInPlace(chain, pin, bytes);
        } else if (!addCopied(chain, bytes)) {
            return false;
        }
        post(lane, chain);
        line.remove(lane);
        requester.schedule(lane);
        return true;
    }

    /** Null if the operation's next bytes must be copied. */
    private Pins.@Nullable Pin pinOfNextPiece(Operation operation) {
        // A read's copied bytes reach its buffers late, so none after them can go in place.
        if (operation.length < MIN_IN_PLACE_BYTES || operation.inPlaceBytes < operation.issuedBytes) {
            return null;
        }
        Region region = regions.holding(operation.nextPiece());
        Pins.Pin pin = region == null ? null : pins.of(region);
        return pin == null || pin.hasFailed() ? null : pin;
    }

    /** Each request gathers as many of the caller's buffers as the adapter allows. */
    private void addInPlace(Chain chain, Pins.Pin first, int maxBytes) {
        Operation operation = chain.operation;
        boolean read = operation.right == Right.READ;
        begin(chain);
        operation.onLent(() -> reclaim.armWithin(ABANDONED_NANOS));
        Pins.Pin pin = first;
        while (pin != null && chain.requests < MAX_REQUESTS && adapter.room() > 0) {
            long remoteAddress = chain.remoteAddress(chain.bytes);
            List<Adapter.Piece> pieces = new ArrayList<>();
            while (pin != null && pieces.size() < adapter.maxPieces(read)) {
                ByteBuffer buffer = operation.nextPiece();
                int length = Math.min(buffer.remaining(), maxBytes - chain.bytes);
                pieces.add(pin.pieceOf(buffer, length));
                chain.pins.add(pin);
                buffer.position(buffer.position() + length);
                chain.bytes += length;
                operation.inPlaceBytes += length;
                pin = chain.bytes < maxBytes ? pinOfNextPiece(operation) : null;
                pin = pin != null && pin.isOpen() ? pin : null;
            }
            adapter.transfer(read, pieces, remoteAddress, chain.tenancy.lease.remoteKey());
            chain.requests++;
        }
    }

    /** A chunk for each request. If memory or the adapter's queue is short, so is the chain. */
    private boolean addCopied(Chain chain, int maxBytes) throws IOException {
        while (chain.bytes < maxBytes && chain.requests < adapter.room()) {
            int length = Math.min(maxBytes - chain.bytes, REQUEST_BYTES);
            Chunk chunk = staging.acquire(length);
            if (chunk == null) {
                break;
            }
            chain.chunks.add(chunk);
            chain.bytes += length;
            chain.requests++;
        }
        if (chain.requests > 0) {
            begin(chain);
        }
        for (int i = 0; i < chain.requests; i++) {
            addRequest(chain, i);
        }
        return chain.requests > 0;
    }

    /** Comes before the first request: if that throws, the link ends and takes the chain with it. */
    private void begin(Chain chain) {
        chain.operation.begun = true;
        posted.add(chain);
        chain.tenancy.onChainPosted();
    }

    private void post(Lane lane, Chain chain) {
        Operation operation = chain.operation;
        postedBytes += chain.bytes;
        adapter.post(chain::onSuccess, () -> chain.denied = true);
        connection.requestTransmit();
        engine.counters().increment(Counter.MEMORY_CHAINS_POSTED);
        engine.counters().add(Counter.MEMORY_WORK_REQUESTS, chain.requests);
        if (operation.atomic != null && !operation.atomic.isPlain()) {
            operation.suspended = true;
            return;
        }
        operation.issuedBytes += chain.bytes;
        if (chain.isLast()) {
            Lease lease = chain.tenancy.lease;
            if (lease.once() && lease.bound()) { // Its release is a frame, so the key is ended by then.
                adapter.invalidateWithNextFrame(lease.remoteKey());
            }
            lane.onIssued();
        }
    }

    /** Only the end of its queue pair makes an adapter let go. */
    private void reclaimAbandoned() {
        if (posted.stream().anyMatch(chain -> chain.operation.ended && !chain.pins.isEmpty() && !chain.succeeded)) {
            connection.dropLink("the adapter still had the buffers of a remote read or write that was given up");
        }
    }

    private void addRequest(Chain chain, int index) throws IOException {
        Operation operation = chain.operation;
        Chunk chunk = chain.chunks.get(index);
        int bytes = chain.bytesOfRequest(index);
        int key = chain.tenancy.lease.remoteKey();
        long address = chain.remoteAddress(index * REQUEST_BYTES);
        Atomic atomic = operation.atomic;
        if (atomic instanceof Atomic.Add add && add.isPlain()) {
            adapter.fetchAndAdd(chunk, address, key, add.addend());
        } else if (atomic instanceof Atomic.Swap swap && swap.isPlain()) {
            adapter.compareAndSwap(chunk, address, key, swap.expected(), swap.replacement());
        } else if (atomic != null) {
            adapter.compareAndSwap(chunk, address, key, operation.guess, atomic.apply(operation.guess));
        } else if (operation.right == Right.READ) {
            adapter.read(chunk, bytes, address, key);
        } else {
            operation.gather(chunk, 0, bytes);
            adapter.write(chunk, bytes, address, key);
        }
    }

    private void finishChains() {
        while (!posted.isEmpty() && posted.element().succeeded) {
            Chain chain = posted.remove();
            postedBytes -= chain.bytes;
            chain.tenancy.onChainDone();
            requireNonNull(chain.operation.lane).onProgress();
            try {
                finish(chain);
            } finally {
                chain.release();
            }
        }
    }

    private void finish(Chain chain) {
        Operation operation = chain.operation;
        if (operation.atomic != null) {
            Chunk chunk = chain.chunks.get(0);
            finishAtomic(operation, operation.atomic, chunk.buffer().getLong(chunk.offset()));
            return;
        }
        for (int i = 0; operation.right == Right.READ && i < chain.chunks.size(); i++) {
            Chunk chunk = chain.chunks.get(i);
            operation.scatter(chunk.buffer(), chunk.offset(), chain.bytesOfRequest(i));
        }
        if (chain.isLast()) {
            operation.succeed(0);
        }
    }

    /** A masked atomic is a loop of compare-and-swap. A miss changes nothing, so it still takes effect only once. */
    private void finishAtomic(Operation operation, Atomic atomic, long old) {
        if (atomic.isPlain() || old == operation.guess || atomic.apply(old) == old) {
            operation.succeed(old);
        } else {
            operation.guess = old;
            operation.suspended = false;
            requester.schedule(requireNonNull(operation.lane));
        }
    }
}
