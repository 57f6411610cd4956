package io.rds4j.transport.internal.remote;

import static java.util.Objects.requireNonNull;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.ring.Adapter;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * Carries leased operations out on one link's adapter. A transfer is up to 1 MiB of one operation: one chain, in one
 * post. Lanes take turns by the transfer, and so few are posted at once that a frame never waits long behind them.
 */
final class Transfers {
    private static final int REQUEST_BYTES = 64 * 1024;
    private static final int MAX_TRANSFER_BYTES = 16 * REQUEST_BYTES;
    private static final int MAX_POSTED_BYTES = 2 * MAX_TRANSFER_BYTES;
    private static final String DENIED_BY_ADAPTER = "the owner's adapter refused it: the key is wrong, revoked or used"
            + " up, or does not allow this range or kind of access";

    private final Engine engine;
    private final Connection connection;
    private final Adapter adapter;
    private final Requester requester;
    private final Staging staging;

    /** All work happens here, and so outside the link, which a completion must not call. */
    private final Signal signal;

    private final Set<Lane> line = new LinkedHashSet<>();
    private final ArrayDeque<Chain> posted = new ArrayDeque<>();
    private int postedBytes;
    private boolean closed;

    private final class Chain {
        final Operation operation;
        final Lessee.Tenancy tenancy;
        final List<Chunk> chunks;
        final long position;
        final int bytes;
        boolean succeeded;
        boolean denied;

        Chain(Operation operation, List<Chunk> chunks, int bytes) {
            this.operation = operation;
            this.chunks = chunks;
            this.bytes = bytes;
            tenancy = requireNonNull(operation.tenancy);
            position = operation.issuedBytes;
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
    }

    Transfers(Memory memory, Connection connection, Adapter adapter, Requester requester) {
        engine = memory.engine();
        this.connection = connection;
        this.adapter = adapter;
        this.requester = requester;
        staging = new Staging(memory, this::wake);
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
            posted.forEach(chain -> chain.chunks.forEach(Chunk::release));
            posted.clear();
        }
    }

    private void wake() {
        signal.raise();
        engine.host().wake();
    }

    private void work() {
        try {
            finishChains();
            boolean roomLeft = true;
            while (roomLeft && !closed && !line.isEmpty()) {
                roomLeft = serve(line.iterator().next());
            }
        } catch (IOException | RuntimeException failure) {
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
        } else {
            int bytes = (int) Math.min(MAX_TRANSFER_BYTES, operation.length - operation.issuedBytes);
            List<Chunk> chunks = reserve(bytes);
            if (chunks.isEmpty()) {
                return false;
            }
            post(lane, new Chain(operation, chunks, Math.min(bytes, chunks.size() * REQUEST_BYTES)));
            line.remove(lane);
            requester.schedule(lane);
        }
        return true;
    }

    /** A chunk and a place on the send queue for each request. If memory is short, the chain is shorter. */
    private List<Chunk> reserve(int bytes) {
        int requests = (bytes - 1) / REQUEST_BYTES + 1;
        List<Chunk> chunks = new ArrayList<>(requests);
        if (requests <= adapter.room() && postedBytes + bytes <= MAX_POSTED_BYTES) {
            for (int left = bytes; left > 0; left -= REQUEST_BYTES) {
                Chunk chunk = staging.acquire(Math.min(left, REQUEST_BYTES));
                if (chunk == null) {
                    break;
                }
                chunks.add(chunk);
            }
        }
        return chunks;
    }

    private void post(Lane lane, Chain chain) throws IOException {
        Operation operation = chain.operation;
        operation.begun = true;
        posted.add(chain);
        postedBytes += chain.bytes;
        chain.tenancy.onChainPosted();
        for (int i = 0; i < chain.chunks.size(); i++) {
            addRequest(chain, i);
        }
        adapter.post(chain::onSuccess, () -> chain.denied = true);
        engine.counters().increment(Counter.MEMORY_CHAINS_POSTED);
        engine.counters().add(Counter.MEMORY_WORK_REQUESTS, chain.chunks.size());
        if (operation.atomic != null && !operation.atomic.isPlain()) {
            operation.suspended = true;
        } else {
            operation.issuedBytes += chain.bytes;
            if (chain.isLast()) {
                lane.onIssued();
            }
        }
    }

    private void addRequest(Chain chain, int index) throws IOException {
        Operation operation = chain.operation;
        Chunk chunk = chain.chunks.get(index);
        int bytes = chain.bytesOfRequest(index);
        int key = chain.tenancy.lease.remoteKey();
        long address = chain.tenancy.lease.address() + operation.offset + chain.position + (long) index * REQUEST_BYTES;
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
                chain.chunks.forEach(Chunk::release);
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
