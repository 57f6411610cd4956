package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.Budget;
import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.buffer.SpinLock;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.wire.Packing;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The part of a flow that senders touch: its budget, and the messages that have no number yet. Thread-safe, so that a
 * send in a burst costs one short lock and one copy, and never waits for the engine.
 */
public final class SendQueue {
    /** What each datagram is charged besides its length, so that empty ones count too. */
    public static final int OVERHEAD_BYTES = 16;

    private static final int MAX_PACKED_DATAGRAM_BYTES = Packing.ALONE_BYTES - Packing.PREFIX_BYTES;
    private static final int FIRST_CHUNK_BYTES = 1024;
    private static final int BATCH_BYTES = 448 * 1024;

    /** What came of an {@link #append}. Only the first two accept the datagram. */
    public enum Outcome {
        /** It joined others that the engine knows of. */
        JOINED,
        /** The engine has been signalled, and the caller must see to it that the engine runs. */
        FIRST,
        /** A whole batch is waiting: transmit it, then try again. */
        BATCH_FULL,
        /** The flow's budget or the node's memory is used up. */
        NO_ROOM,
        /** The flow was retired, or its socket closed. */
        CLOSED
    }

    private final SpinLock lock = new SpinLock();
    private final ArrayDeque<Message> sealed = new ArrayDeque<>(2);
    private final Endpoint endpoint;
    private final BufferPool<Message> pool;
    private final Budget.Account account;
    private final Signal signal;
    private final int maxPackedBytes;
    private @Nullable Message open;
    private int nextChunkBytes = FIRST_CHUNK_BYTES;
    private long batchBytes;
    private long pendingBytes;
    private long acceptedDatagrams;
    private boolean signalled;
    private volatile boolean closed;

    /** The engine's own: whether its last {@link #take} left something behind. */
    private boolean leftMore;

    /** A hint that senders read without the lock. */
    private boolean batching;

    SendQueue(Engine engine, Endpoint endpoint, Signal signal) {
        this.endpoint = endpoint;
        this.signal = signal;
        pool = engine.pool();
        account = engine.sendBudget().newAccount();
        maxPackedBytes = engine.limits().packing() ? MAX_PACKED_DATAGRAM_BYTES : -1;
    }

    /** Copies in one datagram from a {@code byte[]} or a {@link ByteBuffer}. */
    public Outcome append(Object source, int offset, int length) {
        if (length > maxPackedBytes) {
            return appendAlone(source, offset, length);
        }
        lock.lock();
        try {
            Message message = open;
            if (message == null || !fits(message, length) || !isWithinBudget(length)) {
                Outcome obstacle = openMessage(length);
                if (obstacle != null) {
                    return obstacle;
                }
                message = requireNonNull(open);
            }
            int position = message.length;
            Packing.putLength(message.buffer(), message.offset() + position, length);
            message.write(position + Packing.PREFIX_BYTES, source, offset, length);
            message.length = position + Packing.PREFIX_BYTES + length;
            message.datagrams++;
            message.prefetch(position, message.length);
            return accept(length);
        } finally {
            lock.unlock();
        }
    }

    /** Whether {@link #append} would just now end in anything but {@link Outcome#NO_ROOM}. */
    public boolean hasRoom(int length) {
        lock.lock();
        try {
            boolean packs = length <= maxPackedBytes;
            int chunkBytes = BufferPool.capacityFor(packs ? length + Packing.PREFIX_BYTES : length);
            boolean hasMemory = (packs && open != null && fits(open, length))
                    || (account.fits(chunkBytes) && pool.canSupply(chunkBytes));
            return closed || (isWithinBudget(length) && hasMemory);
        } finally {
            lock.unlock();
        }
    }

    /** What is accepted and neither acknowledged nor reported, with each datagram's overhead. */
    public long pendingBytes() {
        lock.lock();
        try {
            return pendingBytes;
        } finally {
            lock.unlock();
        }
    }

    /** Whether the last message to leave had several datagrams. */
    public boolean isBatching() {
        return batching;
    }

    /** Whether every append would end in {@link Outcome#CLOSED}. */
    public boolean isClosed() {
        return closed;
    }

    long acceptedDatagrams() {
        lock.lock();
        try {
            return acceptedDatagrams;
        } finally {
            lock.unlock();
        }
    }

    /** Removes the oldest message, which is whatever has piled up. */
    @Nullable
    Message take() {
        lock.lock();
        try {
            Message message = sealed.poll();
            if (message == null && open != null && open.datagrams > 0) {
                message = open;
                open = null;
                if (message.length < message.capacity() / 4) {
                    nextChunkBytes = Math.max(FIRST_CHUNK_BYTES, nextChunkBytes / 2);
                }
            }
            if (message != null) {
                batching = message.datagrams > 1;
            }
            batchBytes = 0;
            leftMore = !sealed.isEmpty() || (open != null && open.datagrams > 0);
            signalled = leftMore;
            return message;
        } finally {
            lock.unlock();
        }
    }

    /** Whether the last {@link #take} left something behind. If not, the next append signals. */
    boolean leftMore() {
        return leftMore;
    }

    /** Undoes a {@link #take}. */
    void putBack(Message message) {
        lock.lock();
        try {
            sealed.addFirst(message);
        } finally {
            lock.unlock();
        }
    }

    /** Removes every message. */
    List<Message> takeAll() {
        lock.lock();
        try {
            seal();
            List<Message> all = new ArrayList<>(sealed);
            sealed.clear();
            batchBytes = 0;
            signalled = false;
            return all;
        } finally {
            lock.unlock();
        }
    }

    /** Frees the budget of a message that has met its fate, and tells whether anything is still pending. */
    boolean settle(Message message) {
        lock.lock();
        try {
            pendingBytes -= chargeOf(message);
            return pendingBytes > 0;
        } finally {
            lock.unlock();
        }
    }

    /** Accepts no more. With {@code onlyIfEmpty}, does nothing and returns false if anything is pending. */
    boolean close(boolean onlyIfEmpty) {
        lock.lock();
        try {
            if (onlyIfEmpty && pendingBytes > 0) {
                return false;
            }
            seal();
            closed = true;
            return true;
        } finally {
            lock.unlock();
        }
    }

    static long chargeOf(Message message) {
        return message.payloadBytes() + (long) message.datagrams * OVERHEAD_BYTES;
    }

    /** Copies without the lock, which the engine may need long before several megabytes are done. */
    private Outcome appendAlone(Object source, int offset, int length) {
        Outcome obstacle;
        lock.lock();
        try {
            obstacle = obstacle(length);
        } finally {
            lock.unlock();
        }
        if (obstacle != null) {
            return obstacle;
        }
        Message message = pool.acquire(length, account);
        if (message == null) {
            return Outcome.NO_ROOM;
        }
        try {
            message.write(0, source, offset, length);
            message.length = length;
            message.datagrams = 1;
            return enqueue(message);
        } finally {
            message.release();
        }
    }

    private Outcome enqueue(Message message) {
        lock.lock();
        try {
            if (closed || !isWithinBudget(message.length)) {
                return closed ? Outcome.CLOSED : Outcome.NO_ROOM;
            }
            seal();
            message.retain();
            sealed.add(message);
            batchBytes += message.length;
            return accept(message.length);
        } finally {
            lock.unlock();
        }
    }

    private @Nullable Outcome openMessage(int length) {
        if (open != null && !fits(open, length)) {
            nextChunkBytes = Math.min(Packing.MAX_BYTES, 4 * open.capacity());
            seal();
        }
        Outcome obstacle = obstacle(length);
        if (obstacle != null || open != null) { // The limit may have risen since the caller read it.
            return obstacle;
        }
        int neededBytes = Packing.PREFIX_BYTES + length;
        Message message = pool.acquire(Math.max(neededBytes, nextChunkBytes), account);
        if (message == null) {
            message = pool.acquire(neededBytes, account);
        }
        if (message == null) {
            return Outcome.NO_ROOM;
        }
        message.packed = true;
        open = message;
        return null;
    }

    private @Nullable Outcome obstacle(int length) {
        if (closed) {
            return Outcome.CLOSED;
        }
        if (batchBytes >= BATCH_BYTES) {
            batchBytes = 0;
            return Outcome.BATCH_FULL;
        }
        return isWithinBudget(length) ? null : Outcome.NO_ROOM;
    }

    private Outcome accept(int length) {
        pendingBytes += length + OVERHEAD_BYTES;
        acceptedDatagrams++;
        if (signalled) {
            return Outcome.JOINED;
        }
        signalled = true;
        signal.raise();
        return Outcome.FIRST;
    }

    private void seal() {
        Message message = open;
        open = null;
        if (message != null && message.datagrams == 0) {
            message.release(); // The copy that was to be its first has thrown.
        } else if (message != null) {
            sealed.add(message);
            batchBytes += message.length;
        }
    }

    private boolean isWithinBudget(int length) {
        return pendingBytes + length + OVERHEAD_BYTES <= endpoint.sendLimitBytes() || pendingBytes == 0;
    }

    private static boolean fits(Message message, int length) {
        return message.length + Packing.PREFIX_BYTES + length <= message.capacity();
    }
}
