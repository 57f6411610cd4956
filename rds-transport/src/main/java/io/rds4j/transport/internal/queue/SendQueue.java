package io.rds4j.transport.internal.queue;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.Budget;
import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.buffer.PerDatagram;
import io.rds4j.transport.internal.buffer.SpinLock;
import io.rds4j.transport.internal.wire.Packing;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One flow's messages that have not met their fate, the oldest first, and behind them the sends that wait for room. Any
 * thread may add to it, so a send in a burst costs one short lock and one copy, and never waits for the engine. Only
 * the engine removes. Datagrams have <em>ordinals</em>, which count from 1 in the order of their sends.
 */
public final class SendQueue {
    /** What each datagram is charged besides its length, so that empty ones count too. */
    public static final int OVERHEAD_BYTES = 16;

    /** How many sends with a future of their own may wait for room. */
    public static final int MAX_WAITING_SENDS = 4096;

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
        /** The flow's limit is reached, or others are waiting. */
        NO_ROOM,
        /** The node's memory is short. The engine has been signalled, and the caller must see to it that it runs. */
        NO_MEMORY,
        /** The flow was retired, or its socket closed. */
        CLOSED;

        public boolean isAccepted() {
            return this == JOINED || this == FIRST;
        }
    }

    private final SpinLock lock = new SpinLock();
    private final MessageList messages = new MessageList();
    private final Line<Ticket> waiting = new Line<>();
    private final BufferPool<Message> pool;
    private final Budget.Account account;
    private final Signal signal;
    private final int maxPackedBytes;

    /** The last message, while more can be packed into it. */
    private @Nullable Message open;

    private int limitBytes;
    private int nextChunkBytes = FIRST_CHUNK_BYTES;
    private long batchBytes;
    private long pendingBytes;
    private long nextOrdinal = 1;
    private long lastPromisedOrdinal;
    private boolean signalled;
    private volatile boolean closed;
    private volatile boolean hasWaiting;
    private volatile int starvedBytes;
    private volatile long earliestDeadlineNanos = Ticket.BLOCKING;

    /** The engine's own: whether its last {@link #take} left something behind. */
    private boolean leftMore;

    /** A hint that senders read without the lock. */
    private boolean batching;

    /** {@code signal} is raised when the engine has something new to do. */
    public SendQueue(BufferPool<Message> pool, Budget.Account account, Signal signal, int limitBytes, boolean packing) {
        this.pool = pool;
        this.account = account;
        this.signal = signal;
        this.limitBytes = limitBytes;
        maxPackedBytes = packing ? MAX_PACKED_DATAGRAM_BYTES : -1;
    }

    /** One copy of a large datagram, which {@link #append} can share among many queues. Null if memory is short. */
    public static @Nullable Message copyToShare(BufferPool<Message> pool, Budget budget, ByteBuffer data) {
        Message copy = pool.acquire(data.remaining(), budget.newAccount());
        try {
            if (copy != null) {
                copy.fill(0, data, data.position(), data.remaining());
            }
            return copy;
        } catch (RuntimeException | Error unreadable) {
            requireNonNull(copy).release();
            throw unreadable;
        }
    }

    /** Adds one datagram, from a {@code byte[]}, a {@link ByteBuffer}, an array of those, or {@link #copyToShare}. */
    @PerDatagram
    public Outcome append(Object source, int offset, int length) {
        Outcome outcome =
                length <= maxPackedBytes && open != null ? put(source, offset, length, null, null, false) : null;
        return outcome != null ? outcome : appendToNewMessage(source, offset, length, null, false);
    }

    /** Adds a datagram that has a future of its own. */
    public Outcome append(Ticket ticket) {
        return appendToNewMessage(ticket.source, ticket.offset, ticket.length, ticket, false);
    }

    /** Has a send wait its turn, and returns {@link Outcome#FIRST}; or else {@code CLOSED}, or {@code NO_ROOM} in the line. */
    public Outcome join(Ticket ticket) {
        lock.lock();
        try {
            if (closed || (ticket.hasOwnFate() && waiting.size() >= MAX_WAITING_SENDS)) {
                return closed ? Outcome.CLOSED : Outcome.NO_ROOM;
            }
            waiting.add(ticket);
            hasWaiting = true;
            ticket.ordinal = nextOrdinal++;
            if (ticket.hasOwnFate()) {
                lastPromisedOrdinal = ticket.ordinal;
                noteDeadline(ticket.deadlineNanos);
            }
            signal.raise();
            return Outcome.FIRST;
        } finally {
            lock.unlock();
        }
    }

    /** For a thread whose send has been {@linkplain #admitNext admitted}: tells the engine, as an append would have. */
    public Outcome announce() {
        lock.lock();
        try {
            // If it has been delivered meanwhile, no take would follow the signal, and later appends would raise none.
            return messages.hasUntaken() ? signalOnce() : Outcome.JOINED;
        } finally {
            lock.unlock();
        }
    }

    /** For a thread that waits no longer. Returns false if its datagram has been accepted, and else signals the engine. */
    public boolean abandon(Ticket ticket) {
        lock.lock();
        try {
            if (!ticket.accepted && waiting.remove(ticket)) {
                hasWaiting = !waiting.isEmpty();
                signal.raise();
            }
            return !ticket.accepted;
        } finally {
            lock.unlock();
        }
    }

    /** Whether {@link #append} would just now find room and memory, or a closed queue. */
    public boolean hasRoom(int length) {
        boolean packs = length <= maxPackedBytes;
        lock.lock();
        try {
            if (closed || hasWaiting || !isWithinLimit(length)) {
                return closed;
            } else if (packs && open != null && fits(open, length)) {
                return true;
            }
        } finally {
            lock.unlock();
        }
        int chunkBytes = BufferPool.capacityFor(packs ? length + Packing.PREFIX_BYTES : length);
        boolean hasMemory = account.fits(chunkBytes) && pool.canSupply(chunkBytes);
        if (!hasMemory) {
            starve(chunkBytes);
        }
        return hasMemory;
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

    // The rest is for the engine.

    public void setLimitBytes(int bytes) {
        lock.lock();
        try {
            limitBytes = bytes;
        } finally {
            lock.unlock();
        }
    }

    /** The last datagram whose send has returned. */
    public long lastPromisedOrdinal() {
        lock.lock();
        try {
            return lastPromisedOrdinal;
        } finally {
            lock.unlock();
        }
    }

    /** Whether every datagram up to {@code ordinal} has met its fate. */
    public boolean isSettled(long ordinal) {
        lock.lock();
        try {
            Message oldest = messages.oldest();
            Ticket first = waiting.peek();
            return oldest != null ? oldest.firstOrdinal > ordinal : first == null || first.ordinal > ordinal;
        } finally {
            lock.unlock();
        }
    }

    /** The oldest message that has not been taken, which is whatever has piled up. Nothing more is packed into it. */
    public @Nullable Message take() {
        lock.lock();
        try {
            Message message = messages.take();
            if (message != null) {
                batching = message.datagrams > 1;
                if (message == open) {
                    open = null;
                    if (message.length < message.capacity() / 4) {
                        nextChunkBytes = Math.max(FIRST_CHUNK_BYTES, nextChunkBytes / 2);
                    }
                }
            }
            batchBytes = 0;
            leftMore = messages.hasUntaken();
            signalled = leftMore;
            return message;
        } finally {
            lock.unlock();
        }
    }

    /** Whether the last {@link #take} left something behind. If not, the next append signals. */
    public boolean leftMore() {
        return leftMore;
    }

    /** Has {@code message} and all after it taken again. */
    public void rewindTo(Message message) {
        lock.lock();
        try {
            messages.rewindTo(message);
        } finally {
            lock.unlock();
        }
    }

    /** The oldest message, unless it begins after {@code ordinal}. Nothing more is packed into it. */
    public @Nullable Message oldest(long ordinal) {
        lock.lock();
        try {
            Message oldest = messages.oldest();
            open = oldest == open ? null : open;
            return oldest != null && oldest.firstOrdinal <= ordinal ? oldest : null;
        } finally {
            lock.unlock();
        }
    }

    /** Takes out a message that has met its fate, and tells whether any is left. The caller must release it. */
    public boolean remove(Message message, boolean lost) {
        lock.lock();
        try {
            messages.remove(message, lost);
            pendingBytes -= chargeOf(message);
            signalled &= messages.hasUntaken();
            return pendingBytes > 0;
        } finally {
            lock.unlock();
        }
    }

    /** The send that has waited longest. */
    public @Nullable Ticket firstWaiting() {
        if (!hasWaiting) {
            return null;
        }
        lock.lock();
        try {
            return waiting.peek();
        } finally {
            lock.unlock();
        }
    }

    /**
     * Accepts the datagram of the send that has waited longest, if there is room. The engine copies it, since a thread
     * that had to be woken first would lose its place, or make all the others queue behind its sleep.
     */
    public boolean admitNext(Ticket first) {
        try {
            if (!appendToNewMessage(first.source, first.offset, first.length, first, true)
                    .isAccepted()) {
                return false;
            }
        } catch (RuntimeException unreadable) {
            leaveLine(first);
            first.onUnreadable(unreadable);
            return true;
        }
        if (!first.hasOwnFate()) {
            first.onDone();
        }
        return true;
    }

    /** Takes a send out of the line, and tells whether it was still there. */
    public boolean leaveLine(Ticket ticket) {
        lock.lock();
        try {
            boolean left = waiting.remove(ticket);
            hasWaiting = !waiting.isEmpty();
            return left;
        } finally {
            lock.unlock();
        }
    }

    /** The sends, accepted or waiting, whose fate is untold and whose time to live has ended. */
    public List<Ticket> dueBy(long nowNanos) {
        List<Ticket> due = new ArrayList<>();
        lock.lock();
        try {
            long earliestNanos = Ticket.BLOCKING;
            for (Message message = messages.oldest(); message != null; message = message.next) {
                earliestNanos = Math.min(earliestNanos, sortOut(message.ticket, nowNanos, due));
            }
            for (int i = 0; i < waiting.size(); i++) {
                earliestNanos = Math.min(earliestNanos, sortOut(waiting.get(i), nowNanos, due));
            }
            earliestDeadlineNanos = earliestNanos;
            return due;
        } finally {
            lock.unlock();
        }
    }

    /** A copy of the line, the oldest first. */
    public List<Ticket> waitingSends() {
        while (true) {
            int expected = waiting.size();
            Ticket[] copy = new Ticket[expected]; // Not under the lock.
            lock.lock();
            try {
                if (waiting.size() == expected) {
                    for (int i = 0; i < expected; i++) {
                        copy[i] = waiting.get(i);
                    }
                    return Arrays.asList(copy);
                }
            } finally {
                lock.unlock();
            }
        }
    }

    public boolean hasWaiting() {
        return hasWaiting;
    }

    /** Whether nothing is pending and nobody waits. */
    public boolean isEmpty() {
        return !hasWaiting && pendingBytes() == 0;
    }

    /** Whether the next message will have to tell of a loss. */
    public boolean endsInGap() {
        lock.lock();
        try {
            return messages.endsInGap();
        } finally {
            lock.unlock();
        }
    }

    /** No ticket expires before this. */
    public long earliestDeadlineNanos() {
        return earliestDeadlineNanos;
    }

    /** The memory that a send has failed to get since {@link #endStarvation}, or 0. */
    public int starvedBytes() {
        return starvedBytes;
    }

    public void endStarvation() {
        starvedBytes = 0;
    }

    /** Accepts no more. With {@code onlyIfEmpty}, does nothing and returns false if anything is pending or waiting. */
    public boolean close(boolean onlyIfEmpty) {
        lock.lock();
        try {
            if (onlyIfEmpty && (pendingBytes > 0 || hasWaiting)) {
                return false;
            }
            closed = true;
            return true;
        } finally {
            lock.unlock();
        }
    }

    public static long chargeOf(Message message) {
        return message.payloadBytes() + (long) message.datagrams * OVERHEAD_BYTES;
    }

    /** Gets its memory without the lock. A datagram that travels alone is copied without it too: it may be megabytes. */
    private Outcome appendToNewMessage(Object source, int offset, int length, @Nullable Ticket ticket, boolean inTurn) {
        boolean packs = length <= maxPackedBytes && (ticket == null || !ticket.hasOwnFate());
        Outcome outcome = packs && !inTurn ? null : put(source, offset, length, null, ticket, inTurn);
        if (outcome != null) {
            return outcome;
        }
        int neededBytes = packs ? Packing.PREFIX_BYTES + length : length;
        Message fresh = packs && neededBytes < nextChunkBytes ? acquire(source, nextChunkBytes, inTurn) : null;
        fresh = fresh != null ? fresh : acquire(source, neededBytes, inTurn);
        if (fresh == null) {
            outcome = put(source, offset, length, null, ticket, inTurn);
            return outcome != null ? outcome : starve(BufferPool.capacityFor(neededBytes));
        }
        try {
            fresh.packed = packs;
            if (!packs && !(source instanceof Message)) {
                fresh.fill(0, source, offset, length);
            }
            return requireNonNull(put(source, offset, length, fresh, ticket, inTurn));
        } finally {
            fresh.release();
        }
    }

    private @Nullable Message acquire(Object source, int bytes, boolean byEngine) {
        if (source instanceof Message shared) {
            return pool.share(shared);
        }
        return byEngine ? pool.acquireWithoutBlocking(bytes, account) : pool.acquire(bytes, account);
    }

    /** Returns null if it needs a {@code fresh} message and has none. What can throw comes before any change. */
    @PerDatagram
    private @Nullable Outcome put(
            Object source, int offset, int length, @Nullable Message fresh, @Nullable Ticket ticket, boolean inTurn) {
        lock.lock();
        try {
            if (!inTurn && (closed || hasWaiting)) {
                return closed ? Outcome.CLOSED : Outcome.NO_ROOM;
            } else if (!isWithinLimit(length) || (inTurn && waiting.peek() != ticket)) {
                return Outcome.NO_ROOM;
            }
            Message message = open;
            if (message == null || length > maxPackedBytes || ticket != null || !fits(message, length)) {
                return putInNewMessage(source, offset, length, fresh, ticket, inTurn);
            }
            pack(message, source, offset, length);
            pendingBytes += length + OVERHEAD_BYTES;
            lastPromisedOrdinal = nextOrdinal++;
            return signalOnce();
        } finally {
            lock.unlock();
        }
    }

    private @Nullable Outcome putInNewMessage(
            Object source, int offset, int length, @Nullable Message fresh, @Nullable Ticket ticket, boolean inTurn) {
        if (fresh == null) {
            if (batchBytes >= BATCH_BYTES && !inTurn) {
                batchBytes = 0;
                return Outcome.BATCH_FULL;
            } else if (open != null && length <= maxPackedBytes && ticket == null) {
                nextChunkBytes = Math.min(Packing.MAX_BYTES, 4 * open.capacity());
            }
            return null;
        }
        if (fresh.packed) {
            pack(fresh, source, offset, length);
        } else {
            fresh.length = length;
            fresh.datagrams = 1;
        }
        batchBytes += (open != null ? open.length : 0) + (fresh.packed ? 0 : length);
        open = fresh.packed ? fresh : null;
        fresh.retain();
        fresh.firstOrdinal = inTurn ? requireNonNull(waiting.poll()).ordinal : nextOrdinal++;
        lastPromisedOrdinal = Math.max(lastPromisedOrdinal, fresh.firstOrdinal);
        messages.add(fresh);
        pendingBytes += length + OVERHEAD_BYTES;
        if (inTurn) {
            hasWaiting = !waiting.isEmpty();
            requireNonNull(ticket).accepted = true;
        }
        if (ticket != null && !ticket.hasOwnFate()) {
            return Outcome.JOINED; // Its thread announces it, so that the rest of its burst can leave with it.
        } else if (ticket != null) {
            fresh.ticket = ticket;
            ticket.message = fresh;
            if (noteDeadline(ticket.deadlineNanos)) {
                signalled = false;
            }
        }
        return signalOnce();
    }

    /** Returns the deadline of a ticket that is not due. */
    private static long sortOut(@Nullable Ticket ticket, long nowNanos, List<Ticket> due) {
        if (ticket != null && ticket.deadlineNanos <= nowNanos) {
            due.add(ticket);
            return Ticket.BLOCKING;
        }
        return ticket == null ? Ticket.BLOCKING : ticket.deadlineNanos;
    }

    private boolean noteDeadline(long deadlineNanos) {
        boolean earliest = deadlineNanos < earliestDeadlineNanos;
        if (earliest) {
            earliestDeadlineNanos = deadlineNanos;
        }
        return earliest;
    }

    private Outcome signalOnce() {
        if (signalled) {
            return Outcome.JOINED;
        }
        signalled = true;
        signal.raise();
        return Outcome.FIRST;
    }

    private Outcome starve(int chunkBytes) {
        if (starvedBytes < chunkBytes) {
            starvedBytes = chunkBytes;
            signal.raise();
        }
        return Outcome.NO_MEMORY;
    }

    private boolean isWithinLimit(int length) {
        return pendingBytes + length + OVERHEAD_BYTES <= limitBytes || pendingBytes == 0;
    }

    @PerDatagram
    private static void pack(Message message, Object source, int offset, int length) {
        int position = message.length;
        Packing.putLength(message.buffer(), message.offset() + position, length);
        message.fill(position + Packing.PREFIX_BYTES, source, offset, length);
        message.length = position + Packing.PREFIX_BYTES + length;
        message.datagrams++;
        message.prefetch(position, message.length);
    }

    private static boolean fits(Message message, int length) {
        return message.length + Packing.PREFIX_BYTES + length <= message.capacity();
    }
}
