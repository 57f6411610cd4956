package io.rds4j.transport.internal.queue;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.buffer.PerDatagram;
import io.rds4j.transport.internal.buffer.SpinLock;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import org.jctools.queues.varhandle.SpscUnboundedVarHandleArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * What a socket has been delivered and has not read. The engine adds whole messages; readers take one datagram at a
 * time between {@link #lockNext} and {@link #unlock}, from any thread, and never wait for the engine. A reader must not
 * block or allocate in between.
 */
public final class ReceiveQueue {
    private final Queue<Message> queue = new SpscUnboundedVarHandleArrayQueue<>(64);
    private final AtomicLong unreadBytes = new AtomicLong();

    private final Counters counters;
    private final Runnable onDrained;
    private volatile long drainedBelowBytes;
    private volatile boolean hasReader;
    private Runnable onChange = () -> {};

    private final SpinLock readLock = new SpinLock();

    /** The head of the queue. It stays there until it is used up, so that {@link #isReadable} needs no lock. */
    private @Nullable Message current;

    /** What the reader that has the lock has used up. Releasing it takes the pool's lock, so that comes afterwards. */
    private @Nullable Message usedUp;

    private int position;
    private int datagramsRead;

    /** {@code onDrained} is run by readers: see {@link #reportDrainBelow}. */
    public ReceiveQueue(Counters counters, Runnable onDrained) {
        this.counters = counters;
        this.onDrained = onDrained;
    }

    public boolean isReadable() {
        boolean empty = queue.isEmpty();
        if (empty) {
            noteReader();
        }
        return !empty;
    }

    /** Sets what the engine runs after each delivery, and when the socket has other news for its readers. */
    public void onChange(Runnable listener) {
        onChange = listener;
    }

    /** If there is a datagram, keeps other readers out until {@link #unlock} and returns its message. */
    @PerDatagram
    public @Nullable Message lockNext() {
        readLock.lock();
        Message message = current;
        if (message == null) {
            message = queue.peek();
            current = message;
            if (message == null) {
                readLock.unlock();
                noteReader();
            }
        }
        return message;
    }

    /** The length of the locked datagram. */
    public int length(Message message) {
        return message.datagramLength(position);
    }

    /** Where the locked datagram starts in its message's buffer. */
    public int offset(Message message) {
        return message.offset() + message.datagramStart(position);
    }

    /** Whether the sender gave up on datagrams just before the locked one. */
    public boolean followsGap(Message message) {
        return message.followsGap && datagramsRead == 0;
    }

    /** Removes the locked datagram, of {@code length} bytes. Its message may be gone after {@link #unlock}. */
    @PerDatagram
    public void consume(Message message, int length) {
        int previous = position;
        position = message.datagramStart(position) + length;
        message.prefetch(previous, position);
        if (++datagramsRead == message.datagrams) {
            removeCurrent(message);
        }
    }

    @PerDatagram
    public void unlock() {
        Message done = usedUp;
        if (done == null) {
            readLock.unlock();
        } else {
            usedUp = null;
            readLock.unlock();
            counters.addAtomically(Counter.DATAGRAMS_READ, done.datagrams);

            release(done);
        }
    }

    /** Drops a reference to one of this queue's messages. */
    public void release(Message message) {
        message.release();
        if (unreadBytes.get() < drainedBelowBytes) {
            onDrained.run();
        }
    }

    /** The memory of the messages in the queue. */
    public long unreadBytes() {
        return unreadBytes.get();
    }

    public int unreadMessages() {
        return queue.size();
    }

    /** Whether the application has shown that it reads, and has read everything. */
    public boolean isKeptEmpty() {
        return hasReader && queue.isEmpty();
    }

    // The rest is for the engine.

    /** Takes over the caller's reference, unless it throws. */
    public void add(Message message) {
        int capacity = message.capacity();
        queue.add(message);
        unreadBytes.addAndGet(capacity); // Also the fence between the queue and the look at who waits.
        tellReaders();
    }

    public void tellReaders() {
        onChange.run();
    }

    /** Has readers report while less than {@code bytes} is unread. Look at {@link #unreadBytes} again afterwards. */
    public void reportDrainBelow(long bytes) {
        drainedBelowBytes = bytes;
    }

    /** Empties the queue, and returns how many datagrams that was. */
    public long discardAll() {
        long datagrams = 0;
        for (Message message; (message = lockNext()) != null; ) {
            datagrams += message.datagrams - datagramsRead;
            removeCurrent(message);
            usedUp = null;
            readLock.unlock();
            release(message);
        }
        return datagrams;
    }

    private void removeCurrent(Message message) {
        current = null;
        position = 0;
        datagramsRead = 0;
        queue.remove();
        unreadBytes.addAndGet(-message.capacity());
        usedUp = message;
    }

    private void noteReader() {
        if (!hasReader) {
            hasReader = true;
        }
    }
}
