package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.Budget;
import io.rds4j.cong.internal.LinkWindow;
import io.rds4j.cong.internal.Room;
import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.ReceiveQueue;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.wire.Header;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The engine's side of a socket's receive queue: it decides what may come in. Flows that ask are granted room in turn.
 * What comes unasked may fill the socket to twice its limit, and its sender is paused by the congestion map once the
 * limit itself is passed. One message more may arrive that is too large to be counted.
 */
public final class Intake implements Room.Socket {
    private static final long GROWTH_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Engine engine;
    private final Timers timers;
    private final int port;
    private final ReceiveQueue queue;
    private final Arriving arriving;
    private final Room room = new Room(this);
    private final Set<Connection> pausedPeers = new LinkedHashSet<>();
    private final Timers.Timer timer;
    private final Timers.Timer firmGrantTimer;

    /** Apart, so that large datagrams which are slow to arrive leave memory for small ones. */
    private final Budget.Account smallAccount;

    private final Budget.Account largeAccount;
    private final Budget.Account oversizedAccount;

    private volatile int limitBytes;
    private @Nullable InetSocketAddress onlySource;
    private boolean congested;

    /** The smallest message that was refused since the last resume. */
    private int refusedBytes;

    /** No room is granted until then, because the node had no memory for what had been granted. */
    private long restUntilNanos;

    private boolean shutDown;
    private boolean closed;

    Intake(Engine engine, int port, int limitBytes) {
        this.engine = engine;
        this.port = port;
        this.limitBytes = limitBytes;
        timers = engine.timers();
        arriving = new Arriving(timers);
        smallAccount = engine.receiveBudget().newAccount();
        largeAccount = engine.receiveBudget().newAccount();
        oversizedAccount = engine.receiveBudget().newAccount();
        timer = timers.newTimer(this::review);
        firmGrantTimer = timers.newTimer(this::softenStaleGrants);
        Signal drained = engine.newSignal(this::review);
        queue = new ReceiveQueue(engine.counters(), () -> {
            drained.raise();
            engine.host().wake();
        });
    }

    /** Any thread may call this. */
    public ReceiveQueue queue() {
        return queue;
    }

    /** Any thread may call this. */
    @Override
    public int limitBytes() {
        return limitBytes;
    }

    public void setLimitBytes(int bytes) {
        limitBytes = bytes;
        review();
    }

    /** The memory that counts against the limit: what is unread, and what has lately begun to arrive. */
    public long queuedBytes() {
        return heldBytes() + arriving.oversizedBytes();
    }

    /** The address that the socket is connected to, if any. */
    public @Nullable InetSocketAddress onlySource() {
        return onlySource;
    }

    /** Whether senders are being held back until the reader has made room. */
    public boolean isCongested() {
        return congested;
    }

    /** From now on drops all but what comes from {@code source}, and at once all that is queued, as the JDK does. */
    public void connect(InetSocketAddress source) {
        onlySource = source;
        engine.counters().add(Counter.DATAGRAMS_FILTERED, queue.discardAll());
    }

    public void disconnect() {
        onlySource = null;
    }

    /** Takes nothing more. Senders see a socket that stays full, so they keep what they have for its successor. */
    public void shutDown() {
        shutDown = true;
        room.softenAll();
        for (InboundFlow flow; (flow = arriving.oldest()) != null; ) {
            drop(flow);
        }
    }

    @Override
    public long freeBytes() {
        if (isHoldingBack()) {
            return 0;
        }
        assureIfRead();
        return Math.min(limitBytes - heldBytes(), smallAccount.headroomBytes() + room.firmBytes());
    }

    @Override
    public long arrivingBytes() {
        return arriving.countedBytes();
    }

    @Override
    public boolean canBegin(int costBytes, boolean oversized) {
        if (isHoldingBack() || (oversized && (arriving.oversizedBytes() > 0 || queue.unreadBytes() > limitBytes))) {
            return false;
        }
        return hasMemory(costBytes);
    }

    @Override
    public void setAside(long bytes, int oversizedBytes) {
        smallAccount.setAside(bytes);
        oversizedAccount.setAside(oversizedBytes);
    }

    void ask(InboundFlow flow, Header ask) {
        room.ask(flow, ask.position(), ask.extent(), ask.backlogBytes(), ask.hasMark(Header.FIRM), timers.nowNanos());
        review();
    }

    /** A flow has begun a message. Returns the memory that had been set aside for it. */
    int spend(InboundFlow flow, int position) {
        int firmBytes = flow.firmBytes();
        flow.promised = room.spend(flow, position, timers.nowNanos());
        return firmBytes - flow.firmBytes();
    }

    /** A flow that has asked before has begun a message, {@code inPieces} or whole. */
    void topUp(InboundFlow flow, boolean inPieces) {
        if (inPieces) {
            timer.armWithin(Limits.IDLE_NANOS); // In case the rest never comes.
        }
        room.topUp(flow, timers.nowNanos());
        watchFirmGrants();
    }

    void forgetRoom(InboundFlow flow) {
        reviewSoon();
        room.forget(flow);
    }

    /** Memory for a whole message, or null if it must be refused, in which case its sender has been paused. */
    @Nullable
    Message reserve(InboundFlow flow, int bytes, int setAsideBytes) {
        Connection from = flow.inbound.connection();
        int capacity = BufferPool.capacityFor(bytes);
        Message message = null;
        if (!from.canRefuse() || admits(capacity, flow.promised) || admitsBesideSlow(capacity, flow.promised)) {
            message = acquire(bytes, setAsideBytes);
            if (message == null && hasMemory(capacity)) {
                message = acquire(bytes, 0);
            }
            if (message == null && capacity <= LinkWindow.MIN_PIECE_BYTES) {
                restUntilNanos = timers.nowNanos() + Limits.MEMORY_RETRY_NANOS;
            }
        }
        if (message == null) {
            refusedBytes = refusedBytes == 0 ? capacity : Math.min(refusedBytes, capacity);
            room.forget(flow);
            pause(from);
        } else {
            arriving.add(flow, message, room.isOversized(capacity));
        }
        return message;
    }

    /** Whether the last piece of a datagram may come. If not, its sender has been paused. */
    boolean mayComplete(InboundFlow flow) {
        if (flow.aside && queue.unreadBytes() > limitBytes) {
            pause(flow.inbound.connection());
            return false;
        }
        return true;
    }

    /** The answer to a piece that was under way when the socket stopped receiving. */
    Inbound.Status turnAway(Connection from) {
        if (closed) {
            return Inbound.Status.NO_PORT;
        }
        pause(from);
        return Inbound.Status.FULL;
    }

    /** Passes a complete message to the readers. If this throws, they do not have it. */
    void deliver(InboundFlow flow) {
        Message message = requireNonNull(flow.message);
        int capacity = message.capacity();
        int datagrams = message.datagrams();
        int payloadBytes = message.payloadBytes();
        if (onlySource != null && !Target.names(onlySource, message.source())) {
            drop(flow);
            engine.counters().add(Counter.DATAGRAMS_FILTERED, datagrams);
        } else {
            if (queue.unreadBytes() + capacity > limitBytes) {
                pauseUnpromised(flow);
            }
            reviewSoon();
            queue.add(message);
            arriving.remove(flow, capacity);
        }
        engine.counters().increment(Counter.MESSAGES_RECEIVED);
        engine.counters().add(Counter.DATAGRAMS_RECEIVED, datagrams);
        engine.counters().add(Counter.BYTES_RECEIVED, payloadBytes);
    }

    void drop(InboundFlow flow) {
        reviewSoon();
        Message message = requireNonNull(flow.message);
        arriving.remove(flow, message.capacity());
        message.release();
    }

    /**
     * The address to show for a sender. The successor of a connected socket's peer gets an alias while the old link
     * still looks alive, and must not be filtered for that.
     */
    InetSocketAddress sourceToShow(InetSocketAddress routed, InetAddress senderIp, int senderPort) {
        InetSocketAddress peer = onlySource;
        return peer != null && peer.getPort() == senderPort && Target.namesHost(peer.getAddress(), senderIp)
                ? peer
                : routed;
    }

    void close() {
        closed = true;
        shutDown();
        engine.counters().add(Counter.DATAGRAMS_UNREAD_AT_CLOSE, queue.discardAll());
        resume();
        room.dismissWaiters();
        congested = false;
        timer.cancel();
        firmGrantTimer.cancel();
        queue.reportDrainBelow(0);
        queue.tellReaders();
    }

    void forget(Connection connection) {
        pausedPeers.remove(connection);
    }

    /** Lets in whoever can be let in, and sees to it that it is called again when that may have changed. */
    private void review() {
        if (closed) {
            return;
        }
        arriving.moveSlowAside();
        boolean full = !isBelowHalf();
        if (!pausedPeers.isEmpty() && !full && admits(refusedBytes, true) && hasMemory(refusedBytes)) {
            resume();
        }
        room.serve(timers.nowNanos());
        watchFirmGrants();
        boolean waited = isWaitedFor() && !shutDown;

        queue.reportDrainBelow(waited && full ? halfBytes() : 0);
        noteCongested(!pausedPeers.isEmpty() || (waited && full));
        if (waited && full && isBelowHalf()) {
            timer.armWithin(0); // The reader was quicker than our request for its report.
        } else if (waited && (!full || mayServeBeforeDrained())) {
            timer.armWithin(engine.pool().isGrowing() ? GROWTH_RETRY_NANOS : Limits.MEMORY_RETRY_NANOS);
        }
        if (arriving.oldest() != null) {
            timer.armWithin(Limits.IDLE_NANOS);
            arriving.dropSilentFor(engine.limits().retentionNanos());
        }
    }

    private void softenStaleGrants() {
        room.softenStale(timers.nowNanos());
        watchFirmGrants();
    }

    private void watchFirmGrants() {
        if (room.hasFirmGrants()) {
            firmGrantTimer.armWithin(Room.PATIENCE_NANOS);
        }
    }

    private void reviewSoon() {
        if (isWaitedFor() && !shutDown) {
            timer.armWithin(0);
        }
    }

    private boolean isWaitedFor() {
        return room.hasWaiters() || !pausedPeers.isEmpty();
    }

    /** Whether time alone may free what a waiting flow needs. */
    private boolean mayServeBeforeDrained() {
        return pausedPeers.isEmpty()
                && queue.unreadBytes() <= limitBytes
                && (room.hasLargeWaiters() || room.promisedBytes() > 0 || arriving.countedBytes() > 0);
    }

    /** While peers are paused the socket must drain to half, or those that ask would keep them out for ever. */
    private boolean isHoldingBack() {
        return shutDown || timers.nowNanos() < restUntilNanos || (!pausedPeers.isEmpty() && !isBelowHalf());
    }

    private boolean admits(int capacity, boolean promised) {
        long takenBytes = heldBytes() + (promised ? 0 : room.promisedBytes());
        return !shutDown
                && (room.isOversized(capacity)
                        ? takenBytes < 2L * limitBytes && arriving.oversizedBytes() == 0
                        : takenBytes + capacity <= 2L * limitBytes);
    }

    private boolean admitsBesideSlow(int capacity, boolean promised) {
        arriving.moveSlowAside();
        return admits(capacity, promised);
    }

    private @Nullable Message acquire(int bytes, int setAsideBytes) {
        Budget.Account account = accountFor(BufferPool.capacityFor(bytes));
        if (setAsideBytes == 0) {
            return engine.pool().acquireWithoutBlocking(bytes, account);
        }
        account.owe(setAsideBytes);
        try {
            return engine.pool().acquireWithoutBlocking(bytes, account);
        } finally {
            account.owe(0);
        }
    }

    private boolean hasMemory(int capacity) {
        assureIfRead();
        Budget.Account account = accountFor(capacity);
        while (!account.fits(capacity)) {
            if (!arriving.dropOneStopped()) {
                return false;
            }
        }
        return engine.pool().prepare(capacity);
    }

    /** A socket that is being read is served however much the node's stalled ones hold. */
    private void assureIfRead() {
        smallAccount.assure(queue.isKeptEmpty() ? Budget.SMALL_BACKLOG_BYTES : 0);
    }

    private Budget.Account accountFor(int capacity) {
        if (capacity <= LinkWindow.MIN_PIECE_BYTES) {
            return smallAccount;
        }
        return room.isOversized(capacity) ? oversizedAccount : largeAccount;
    }

    /** Those that have stepped aside are told too, so that their last pieces do not cross in vain. */
    private void pauseUnpromised(InboundFlow filling) {
        if (!filling.promised) {
            pause(filling.inbound.connection());
        }
        for (InboundFlow flow = arriving.oldest(); flow != null && flow.aside; flow = flow.newer) {
            pause(flow.inbound.connection());
        }
    }

    /** Only those who send to this port are told, so a slow reader costs the other peers nothing. */
    private void pause(Connection peer) {
        pausedPeers.add(peer);
        peer.announceCongestion(port, true);
        noteCongested(true);
        if (!shutDown) {
            timer.armWithin(refusedBytes > 0 && isBelowHalf() ? Limits.MEMORY_RETRY_NANOS : 0);
        }
    }

    private void resume() {
        refusedBytes = 0;
        for (Connection peer : pausedPeers) {
            peer.announceCongestion(port, false);
        }
        pausedPeers.clear();
    }

    private void noteCongested(boolean nowCongested) {
        if (nowCongested && !congested) {
            engine.counters().increment(Counter.PORTS_PAUSED);
        }
        congested = nowCongested;
    }

    private long heldBytes() {
        return queue.unreadBytes() + arriving.countedBytes();
    }

    private boolean isBelowHalf() {
        return queue.unreadBytes() < halfBytes();
    }

    private int halfBytes() {
        return Math.max(1, limitBytes / 2);
    }
}
