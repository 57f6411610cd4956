package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.wire.Header;
import io.rds4j.transport.internal.wire.Kind;
import io.rds4j.transport.internal.wire.Packing;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.Iterator;
import org.agrona.DirectBuffer;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A connection's receiving half. Pieces arrive one at a time, and go straight into their socket's memory, where each of
 * the peer's flows has at most one partial datagram.
 */
public final class Inbound {
    /** It bounds what a peer can make us remember. A flow that is forgotten only has to ask, or to start, again. */
    private static final int MAX_FLOWS = 16_384;

    /** Where a piece stands. */
    public enum Status {
        INCOMPLETE,
        /** It counts as delivered, and so does its datagram if it was the last. */
        DELIVERED,
        NO_PORT,
        /** Another socket has the port than the one that was meant. */
        GONE,
        FULL,
        TOO_LARGE,
        /** It continues a datagram that we no longer have. */
        NO_START
    }

    private final Engine engine;
    private final Connection connection;
    private final boolean inPieces;
    private final Header first = new Header();
    private final Int2ObjectHashMap<InboundFlow> flows = new Int2ObjectHashMap<>();

    /** Stands in for any flow that has never asked for room and sends whole messages, so that those cost no memory. */
    private final InboundFlow lone = new InboundFlow(this, 0);

    /** The flow of the piece that is under way, and where that piece begins and ends in its message. */
    private @Nullable InboundFlow arriving;

    private int startBytes;
    private int endBytes;
    private long activeNanos;

    private @Nullable InboundFlow firstUntold;
    private @Nullable InboundFlow lastUntold;
    private int untoldCount;

    Inbound(Engine engine, Connection connection, boolean inPieces) {
        this.engine = engine;
        this.connection = connection;
        this.inPieces = inPieces;
    }

    /** Whether a piece has begun and has neither been delivered nor refused. */
    public boolean isUnderWay() {
        return arriving != null;
    }

    /** Takes the memory for a whole datagram at its first piece, so that no later one waits for any; or refuses it. */
    public Status begin(Header header) throws ProtocolException {
        int length = header.length();
        boolean packed = header.kind() == Kind.PACKED;
        if (length < 0 || (packed ? length > Packing.MAX_BYTES : header.kind() != Kind.PLAIN)) {
            throw new ProtocolException("the peer began a message of kind " + header.kind() + " and "
                    + Integer.toUnsignedString(length) + " bytes");
        }
        Endpoint endpoint = engine.endpointAt(connection.localIp(), header.destinationPort());
        if (endpoint == null) {
            return Status.NO_PORT;
        } else if (inPieces && !isMeant(endpoint, header)) {
            return Status.GONE;
        }
        activeNanos = engine.timers().nowNanos();
        InboundFlow known = inPieces ? knownFlow(header.flowId(), endpoint.intake()) : null;
        return inPieces && header.hasMark(Header.CONTINUES)
                ? beginLaterPiece(header, known)
                : beginFirstPiece(header, known, endpoint.intake());
    }

    /** Adds a fragment, the first included, and delivers the datagram if that was its last. */
    public Status add(Header header, DirectBuffer payload, int offset, int length) throws ProtocolException {
        InboundFlow flow = arriving;
        Message target = flow == null ? null : flow.message;
        if (flow != null && target == null) {
            arriving = null; // Its socket has stopped receiving meanwhile.
            return requireNonNull(flow.intake).turnAway(connection);
        } else if (flow == null
                || target == null
                || header.sequence() != first.sequence()
                || header.length() != first.length()
                || length > endBytes - flow.filledBytes
                || (length == 0 && endBytes > 0)) {
            throw new ProtocolException(
                    "a fragment of message " + header.sequence() + " does not fit what came before");
        }
        target.buffer().putBytes(target.offset() + flow.filledBytes, payload, offset, length);
        flow.filledBytes += length;
        if (flow.filledBytes < endBytes) {
            return Status.INCOMPLETE;
        } else if (endBytes == target.length()) {
            deliver(flow, target);
        }
        arriving = null;
        return Status.DELIVERED;
    }

    /** Drops a piece that is under way. The earlier pieces of its datagram stay. */
    public void abandon() {
        InboundFlow flow = arriving;
        if (flow != null && startBytes == 0) {
            flow.dropPartial();
        } else if (flow != null) {
            flow.filledBytes = startBytes;
        }
        arriving = null;
    }

    /** A flow wants room, or has ended. */
    public void onAsk(Header ask) throws ProtocolException {
        int costBytes = ask.extent();
        if (costBytes < 0 || Integer.bitCount(costBytes) > 1 || arriving != null || untoldCount > 2 * MAX_FLOWS) {
            throw new ProtocolException("the peer asked for room out of turn, or for " + costBytes + " bytes");
        } else if (costBytes == 0) {
            end(flows.get(ask.flowId()));
            return;
        }
        Endpoint endpoint = engine.endpointAt(connection.localIp(), ask.destinationPort());
        int largestBytes = BufferPool.capacityFor(Math.max(engine.limits().maxDatagramBytes(), Packing.MAX_BYTES));
        if (endpoint == null || !isMeant(endpoint, ask) || costBytes > largestBytes) {
            grant(
                    new InboundFlow(this, ask.flowId()),
                    ask.position() + costBytes); // The refusal will say what is wrong.
            return;
        }
        InboundFlow known = knownFlow(ask.flowId(), endpoint.intake());
        InboundFlow flow = known != null ? known : newFlow(ask.flowId(), endpoint.intake());
        flow.askedPosition = ask.position() + costBytes;
        endpoint.intake().ask(flow, ask);
        if (flow.isWaiting()) {
            grant(flow, ask.position()); // So that it can tell a full socket from a silent one.
        }
    }

    public boolean hasUntoldGrants() {
        return firstUntold != null;
    }

    /** Fills in the next grant, if one is waiting. */
    public boolean nextGrant(OutgoingFrame control) {
        InboundFlow flow = takeUntold();
        if (flow != null) {
            boolean firm = flow.firmBytes() > 0 && flow.limitPosition == flow.limitPosition();
            control.begin().kind(Kind.GRANT).flow(flow.id, flow.limitPosition).mark(firm ? Header.FIRM : 0);
            engine.counters().increment(Counter.ROOM_GRANTS_SENT);
        }
        return flow != null;
    }

    Connection connection() {
        return connection;
    }

    /** For how long no piece has begun, or 0 if one of {@code flow}'s is under way. */
    long quietNanos(InboundFlow flow) {
        return flow == arriving ? 0 : engine.timers().nowNanos() - activeNanos;
    }

    boolean isReceiving(InboundFlow flow) {
        return flow == arriving;
    }

    void grant(InboundFlow flow, int limitPosition) {
        // An answer that has not left yet must not be taken back: its flow would never ask again.
        boolean answers = flow.untold && flow.limitPosition - flow.askedPosition >= 0;
        flow.limitPosition = answers && limitPosition - flow.askedPosition < 0 ? flow.askedPosition : limitPosition;
        if (!flow.untold) {
            flow.untold = true;
            untoldCount++;
            if (lastUntold == null) {
                firstUntold = flow;
            } else {
                lastUntold.nextUntold = flow;
            }
            lastUntold = flow;
        }
        connection.requestTransmit();
    }

    /** Grants end with their link. Partial datagrams wait for the next. */
    void onLinkLost() {
        abandon();
        for (Iterator<InboundFlow> all = flows.values().iterator(); all.hasNext(); ) {
            InboundFlow flow = all.next();
            flow.dropRoom();
            if (flow.message == null) {
                all.remove();
            }
        }
        while (firstUntold != null) {
            takeUntold();
        }
    }

    /** The connection has ended. */
    void clear() {
        for (InboundFlow flow : flows.values()) {
            flow.dropPartial();
        }
        flows.clear();
    }

    private Status beginFirstPiece(Header header, @Nullable InboundFlow known, Intake intake) throws ProtocolException {
        boolean packed = header.kind() == Kind.PACKED;
        int totalBytes = inPieces ? header.extent() : header.length();
        boolean whole = totalBytes == header.length();
        if (!whole && (totalBytes < header.length() || packed || header.length() == 0)) {
            throw new ProtocolException("the peer began " + totalBytes + " bytes with a piece of " + header.length());
        } else if (!packed && totalBytes > engine.limits().maxDatagramBytes()) {
            return Status.TOO_LARGE;
        }
        InboundFlow flow = known != null ? known : whole ? lone : newFlow(header.flowId(), intake);
        flow.dropPartial(); // Its sender has given it up.
        flow.intake = intake;
        int setAsideBytes = flow == lone ? 0 : intake.spend(flow, header.position());
        Message message = intake.reserve(flow, totalBytes, setAsideBytes);
        if (message == null) {
            return Status.FULL;
        }
        message.expect(totalBytes, packed, header.hasMark(Header.FOLLOWS_GAP));
        receive(flow, header);
        if (flow != lone) {
            intake.topUp(flow, !whole);
        }
        return Status.INCOMPLETE;
    }

    private Status beginLaterPiece(Header header, @Nullable InboundFlow flow) throws ProtocolException {
        if (flow == null || flow.message == null) {
            return Status.NO_START;
        }
        int leftBytes = flow.message.length() - flow.filledBytes;
        if (header.extent() != flow.filledBytes || header.length() == 0 || header.length() > leftBytes) {
            throw new ProtocolException("message " + header.sequence() + " does not continue its datagram");
        } else if (header.length() == leftBytes && !requireNonNull(flow.intake).mayComplete(flow)) {
            return Status.FULL;
        }
        receive(flow, header);
        return Status.INCOMPLETE;
    }

    private void receive(InboundFlow flow, Header header) {
        first.copyFrom(header);
        arriving = flow;
        startBytes = flow.filledBytes;
        endBytes = startBytes + header.length();
        flow.heardNanos = activeNanos;
    }

    /** Nothing may throw once the socket has the datagram, or the sender would send it again. */
    private void deliver(InboundFlow flow, Message whole) throws ProtocolException {
        Intake intake = requireNonNull(flow.intake);
        whole.countDatagrams();
        int port = first.sourcePort();
        InetSocketAddress source =
                intake.sourceToShow(engine.routes().sourceOf(connection, port), connection.remoteIp(), port);
        whole.setOrigin(source, connection.peer(), port, inPieces ? first.sourceSocketId() : 0);
        intake.deliver(flow);
    }

    private static boolean isMeant(Endpoint endpoint, Header header) {
        return header.destinationSocketId() == 0 || header.destinationSocketId() == endpoint.socketId();
    }

    /** What was known of a flow to the port's earlier socket no longer holds. */
    private @Nullable InboundFlow knownFlow(int id, Intake intake) {
        InboundFlow flow = flows.isEmpty() ? null : flows.get(id);
        if (flow != null && flow.intake != intake) {
            end(flow);
            return null;
        }
        return flow;
    }

    private InboundFlow newFlow(int id, Intake intake) {
        if (flows.size() == MAX_FLOWS) {
            InboundFlow evicted = flows.values().iterator().next();
            end(evicted);
            grant(evicted, evicted.askedPosition); // In case it is waiting.
        }
        InboundFlow flow = new InboundFlow(this, id);
        flow.intake = intake;
        flows.put(id, flow);
        return flow;
    }

    private void end(@Nullable InboundFlow flow) {
        if (flow != null) {
            flow.dropPartial();
            flow.dropRoom();
            flows.remove(flow.id);
        }
    }

    private @Nullable InboundFlow takeUntold() {
        InboundFlow flow = firstUntold;
        if (flow != null) {
            firstUntold = flow.nextUntold;
            lastUntold = firstUntold == null ? null : lastUntold;
            flow.nextUntold = null;
            flow.untold = false;
            untoldCount--;
        }
        return flow;
    }
}
