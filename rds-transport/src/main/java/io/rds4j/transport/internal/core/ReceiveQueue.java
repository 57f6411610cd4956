package io.rds4j.transport.internal.core;

import io.rds4j.cong.internal.Budget;
import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.buffer.SpinLock;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.queue.Waiters;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jctools.queues.varhandle.SpscUnboundedVarHandleArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * What a socket has been delivered and has not read. The engine adds whole messages; readers take one datagram at a
 * time between {@link #lockNext} and {@link #unlock}, from any thread, and never wait for the engine.
 */
public final class ReceiveQueue {
    private final Engine engine;
    private final Queue<Message> queue = new SpscUnboundedVarHandleArrayQueue<>(64);
    private final Budget.Account account;
    private final Waiters waiters = new Waiters();
    private final Set<Connection> pausedPeers = new LinkedHashSet<>();
    private final Signal drained;
    private final Timers.Timer memoryTimer;
    private final int port;
    /** What senders are paused for. It leaves out what is still arriving, which no reader could do anything about. */
    private final AtomicLong unreadBytes = new AtomicLong();

    private volatile int limitBytes;
    private volatile boolean pausing;
    /** The message that took us past twice the limit, while it is still arriving. */
    private @Nullable Message overshooting;

    private int refusedBytes;
    private @Nullable InetSocketAddress onlySource;
    private boolean closed;

    private final SpinLock readLock = new SpinLock();

    /** The head of the queue. It stays there until it is used up, so that {@link #isReadable} needs no lock. */
    private @Nullable Message current;

    private int position;
    private int datagramsRead;

    ReceiveQueue(Engine engine, int port, int limitBytes) {
        this.engine = engine;
        this.port = port;
        this.limitBytes = limitBytes;
        account = engine.receiveBudget().newAccount();
        drained = engine.newSignal(this::resumeIfDrained);
        memoryTimer = engine.timers().newTimer(this::resumeIfDrained);
    }

    /** Any thread may call this. */
    public boolean isReadable() {
        return !queue.isEmpty();
    }

    /** If there is a datagram, keeps other readers out until {@link #unlock} and returns its message. */
    public @Nullable Message lockNext() {
        readLock.lock();
        Message message = current;
        if (message == null) {
            message = queue.peek();
            current = message;
            if (message == null) {
                readLock.unlock();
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

    /** Removes the locked datagram, of {@code length} bytes. Its message may be gone after this. */
    public void consume(Message message, int length) {
        int previous = position;
        position = message.datagramStart(position) + length;
        message.prefetch(previous, position);
        if (++datagramsRead == message.datagrams) {
            engine.counters().addAtomically(Counter.DATAGRAMS_READ, datagramsRead);
            removeCurrent(message);
        }
    }

    public void unlock() {
        readLock.unlock();
    }

    /** Drops a reference to one of this inbox's messages, from any thread, and lets senders go on if that made room. */
    public void release(Message message) {
        message.release();
        if (pausing && isBelowHalf()) {
            drained.raise();
            engine.host().wake();
        }
    }

    /** Woken by each delivery, and by the close. */
    public Waiters waiters() {
        return waiters;
    }

    /** Any thread may call this. */
    public int limitBytes() {
        return limitBytes;
    }

    public void setLimitBytes(int bytes) {
        limitBytes = bytes;
        resumeIfDrained();
    }

    /** The memory that unread and half-arrived messages take. */
    public long queuedBytes() {
        return account.heldBytes();
    }

    public int queuedMessages() {
        return queue.size();
    }

    /** The address that the socket is connected to, if any. */
    public @Nullable InetSocketAddress onlySource() {
        return onlySource;
    }

    /** Whether any sender has been told to pause. */
    public boolean isCongested() {
        return pausing;
    }

    /** From now on drops all but what comes from {@code source}, and at once all that is queued, as the JDK does. */
    public void connect(InetSocketAddress source) {
        onlySource = source;
        engine.counters().add(Counter.DATAGRAMS_FILTERED, discardAll());
    }

    public void disconnect() {
        onlySource = null;
    }

    /** Memory for a whole message, or null if it must be refused, in which case {@code from} has been paused. */
    @Nullable
    Message reserve(int bytes, Connection from) {
        int capacity = BufferPool.capacityFor(bytes);
        boolean full = from.canRefuse() && !admits(capacity);
        Message message = full ? null : engine.pool().acquire(bytes, account);
        if (message == null) {
            refusedBytes = refusedBytes == 0 ? capacity : Math.min(refusedBytes, capacity);
            pause(from);
        } else if (overshooting == null && account.heldBytes() >= 2L * limitBytes) {
            overshooting = message;
        }
        return message;
    }

    /** Takes back a message from {@link #reserve} that will not be delivered. */
    void cancel(Message message) {
        onArrivalEnded(message);
        release(message);
    }

    /** Takes over a message from {@link #reserve}. */
    void deliver(Message message, Connection from) {
        onArrivalEnded(message);
        if (onlySource != null && !onlySource.equals(message.source)) {
            engine.counters().add(Counter.DATAGRAMS_FILTERED, message.datagrams);
            release(message);
            return;
        }
        long unread = unreadBytes.addAndGet(message.capacity());
        queue.add(message);
        waiters.wakeAll();
        if (unread > limitBytes) {
            pause(from);
        }
    }

    /**
     * The address to show for a sender. The successor of a connected socket's peer gets an alias while the old link
     * still looks alive, and must not be filtered for that.
     */
    InetSocketAddress sourceToShow(InetSocketAddress routed, InetAddress senderIp, int senderPort) {
        InetSocketAddress peer = onlySource;
        return peer != null && peer.getPort() == senderPort && peer.getAddress().equals(senderIp) ? peer : routed;
    }

    boolean isClosed() {
        return closed;
    }

    void close() {
        closed = true;
        engine.counters().add(Counter.DATAGRAMS_UNREAD_AT_CLOSE, discardAll());
        resume();
        waiters.wakeAll();
    }

    void forget(Connection connection) {
        pausedPeers.remove(connection);
    }

    /** Only those who send to this port are told, so a slow reader costs the other peers nothing. */
    private void pause(Connection peer) {
        if (pausedPeers.add(peer)) {
            peer.announceCongestion(port, true);
        }
        if (!pausing) {
            pausing = true;
            engine.counters().increment(Counter.PORTS_PAUSED);
        }
        // Read after the flag is set: either the reader sees the flag, or we see what it has freed.
        if (isBelowHalf()) {
            memoryTimer.armWithin(refusedBytes == 0 ? 0 : Limits.MEMORY_RETRY_NANOS);
        }
    }

    private void resumeIfDrained() {
        if (!pausing || !isBelowHalf()) {
            return;
        }
        if (admits(refusedBytes) && account.fits(refusedBytes) && engine.pool().canSupply(refusedBytes)) {
            resume();
        } else {
            memoryTimer.armWithin(Limits.MEMORY_RETRY_NANOS);
        }
    }

    private void resume() {
        pausing = false;
        refusedBytes = 0;
        memoryTimer.cancel();
        pausedPeers.forEach(peer -> peer.announceCongestion(port, false));
        pausedPeers.clear();
    }

    /** Twice the limit, and one message more. Others need not wait for that one, which may be large and slow. */
    private boolean admits(int capacity) {
        return overshooting == null
                ? account.heldBytes() < 2L * limitBytes
                : account.heldBytes() - overshooting.capacity() + capacity < 2L * limitBytes;
    }

    private void onArrivalEnded(Message message) {
        if (overshooting == message) {
            overshooting = null;
        }
    }

    private boolean isBelowHalf() {
        return unreadBytes.get() < limitBytes / 2;
    }

    private long discardAll() {
        long datagrams = 0;
        for (Message message; (message = lockNext()) != null; unlock()) {
            datagrams += message.datagrams - datagramsRead;
            removeCurrent(message);
        }
        return datagrams;
    }

    private void removeCurrent(Message message) {
        current = null;
        position = 0;
        datagramsRead = 0;
        queue.remove();
        unreadBytes.addAndGet(-message.capacity());
        release(message);
    }
}
