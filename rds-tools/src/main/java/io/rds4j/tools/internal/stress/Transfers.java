package io.rds4j.tools.internal.stress;

import static java.util.Objects.requireNonNull;

import io.rds4j.MemoryKey;
import io.rds4j.MemoryRegion;
import io.rds4j.MemoryRegion.Access;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RemoteMemoryException;
import io.rds4j.RemoteRegion;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * The remote memory of one exchange. Each request offers a slot of its sender's region with a pattern. The receiver reads
 * the slot if the pattern is even and writes it if it is odd, and only then sends the ack.
 */
final class Transfers {
    private final RdsSocket socket;
    private final InetSocketAddress peer;
    private final Plan plan;
    private final Tally tally;
    private final MemoryKey ownKey;
    private final ByteBuffer offered;
    private final ByteBuffer serving;
    private final long[] patterns;
    private final @Nullable CompletableFuture<?>[] operations;
    private @Nullable RemoteRegion peerRegion;

    /** The region goes with the node. */
    Transfers(RdsNode node, RdsSocket socket, InetSocketAddress peer, Plan plan, Tally tally) throws IOException {
        this.socket = socket;
        this.peer = peer;
        this.plan = plan;
        this.tally = tally;
        int bytes = plan.depth() * plan.remoteBytes();
        MemoryRegion region = node.allocateRegion(bytes);
        ownKey = region.grant(0, bytes, Access.READ, Access.WRITE);
        offered = region.buffer();
        serving = node.allocateRegion(bytes).buffer();
        patterns = new long[plan.depth()];
        operations = new CompletableFuture<?>[plan.depth()];
    }

    /** Prepares the slot and the request that offers it. */
    void offer(int slot, long pattern, StressMessage request) {
        if (isRead(pattern)) {
            fill(slice(offered, slot), pattern);
        }
        request.offerMemory(ownKey, pattern);
    }

    /** The peer says that it has read or written our slot. */
    void onAnswered(int slot, long pattern) throws IOException {
        if (!isRead(pattern)) {
            verify(slice(offered, slot), pattern);
        }
        (isRead(pattern) ? tally.remoteBytesOut : tally.remoteBytesIn).add(plan.remoteBytes());
    }

    /** Begins to read or write the peer's slot. */
    void serve(int slot, MemoryKey key, long pattern) throws IOException {
        if (peerRegion == null) {
            peerRegion = socket.remoteRegion(peer, key);
        }
        patterns[slot] = pattern;
        if (!isRead(pattern)) {
            fill(slice(serving, slot), pattern);
        }
        begin(slot);
    }

    @Nullable
    CompletableFuture<?> operationIn(int slot) {
        return operations[slot];
    }

    /** Whether the slot's operation has succeeded. One that a broken link dropped is begun again. */
    boolean hasServed(int slot) throws IOException {
        CompletableFuture<?> operation = operations[slot];
        if (operation == null || !operation.isDone()) {
            return operation == null;
        }
        try {
            operation.join();
        } catch (CompletionException failed) {
            if (failed.getCause() instanceof RemoteMemoryException cause
                    && cause.reason() == RemoteMemoryException.Reason.DROPPED) {
                begin(slot);
                return false;
            }
            throw new IOException(failed.getMessage() + ": see the peer's output", failed);
        }
        operations[slot] = null;
        if (isRead(patterns[slot])) {
            verify(slice(serving, slot), patterns[slot]);
        }
        (isRead(patterns[slot]) ? tally.remoteBytesIn : tally.remoteBytesOut).add(plan.remoteBytes());
        return true;
    }

    private void begin(int slot) {
        RemoteRegion region = requireNonNull(peerRegion);
        long offset = (long) slot * plan.remoteBytes();
        ByteBuffer local = slice(serving, slot);
        operations[slot] = isRead(patterns[slot]) ? region.read(offset, local) : region.write(offset, local);
    }

    private ByteBuffer slice(ByteBuffer all, int slot) {
        return all.slice(slot * plan.remoteBytes(), plan.remoteBytes());
    }

    private void fill(ByteBuffer memory, long pattern) {
        for (int i = 0; plan.verify() && i < memory.limit(); i++) {
            memory.put(i, byteAt(i, pattern));
        }
    }

    private void verify(ByteBuffer memory, long pattern) throws IOException {
        for (int i = 0; plan.verify() && i < memory.limit(); i++) {
            if (memory.get(i) != byteAt(i, pattern)) {
                throw new IOException("memory shared with " + peer + " is wrong at byte " + i + ": please report it");
            }
        }
    }

    private static boolean isRead(long pattern) {
        return pattern % 2 == 0;
    }

    /** Depends on every bit of both, so that neither stale nor misplaced bytes pass. */
    private static byte byteAt(int index, long pattern) {
        return (byte) ((((pattern << 32) + index + 1) * 0x9E37_79B9_7F4A_7C15L) >>> 56);
    }
}
