package io.rds4j.transport.internal.dialect.rds4j;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.CongestionMap;
import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.core.Inbound;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.OutgoingFrame;
import io.rds4j.transport.internal.core.PeerProfile;
import io.rds4j.transport.internal.core.Sideband;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.queue.Peer;
import io.rds4j.transport.internal.wire.Header;
import io.rds4j.transport.internal.wire.Kind;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.ProtocolException;
import org.agrona.DirectBuffer;
import org.agrona.collections.IntArrayQueue;
import org.agrona.collections.IntHashSet;
import org.jspecify.annotations.Nullable;

/**
 * A connection to another rds4j node: the rules of our own dialect.
 *
 * <p>There is one rule for delivery: a receiver accepts only the next sequence number, so an ack always means
 * delivered. After a resume, a refusal or a goodbye the sender knows the exact ack, and takes back all above it.
 */
public final class Rds4jConnection extends Connection {
    private final ResumeState identity;
    private final Rds4jSupervisor upkeep;
    private final IntHashSet portsKnownToPeer = new IntHashSet();
    private final IntArrayQueue portsClosed = new IntArrayQueue();
    private long delivered;
    private long heartbeatNanos;

    /** Set from a refusal until the sender starts again. What it had sent meanwhile is on its way, and worthless. */
    private boolean discarding;

    /** Whether the peer has sent a frame on this link. Until then it could close its node with no way to say goodbye. */
    private boolean linkConfirmed;

    private int refusalKind;
    private int refusedPort;
    private boolean probeUnsent;
    private Parting parting = Parting.NO;
    private @Nullable Sideband sideband;
    private boolean sidebandsTurn;

    private enum Parting {
        NO,
        /** We have decided to, and accept nothing more. */
        GOODBYE_UNSENT,
        GOODBYE_SENT,
        /** The peer said it first. */
        REPLY_UNSENT,
        /** The peer closes the link once it has our reply: if we did, a reset might overtake it. */
        REPLY_SENT,
        OVER
    }

    public Rds4jConnection(
            Engine engine,
            Peer peer,
            PeerProfile profile,
            InetAddress localIp,
            InetAddress remoteIp,
            ResumeState identity) {
        super(engine, peer, profile, localIp, remoteIp);
        this.identity = identity;
        upkeep = new Rds4jSupervisor(engine, this);
    }

    ResumeState identity() {
        return identity;
    }

    @Override
    protected boolean isParting() {
        return parting != Parting.NO;
    }

    @Override
    protected boolean isResuming() {
        return identity.hasAttempt();
    }

    /** Applies the exact ack from a handshake. No link is up. */
    void resumeAt(long peerAck) throws ProtocolException {
        dropLink("it has been replaced"); // Finishes what a full heap has left of that.
        outbound.acknowledge(peerAck);
        outbound.takeBack();
        resumeFlows();
    }

    void onLinkUp(Link link, Peer provenPeer, long peerHeartbeatNanos, TransportKind transport, String reason) {
        heartbeatNanos = peerHeartbeatNanos;
        useLink(link, provenPeer, transport, reason);
        upkeep.onLinkUp();
    }

    /** Notes that the peer now has a route to a port of ours, and will want to know when that closes. */
    void introduce(int port) {
        if (port != Endpoint.PING_PORT) {
            portsKnownToPeer.add(port);
        }
    }

    /** Whether the peer might have no other way to reach an open socket of ours. */
    boolean carriesOpenPorts() {
        return !portsKnownToPeer.isEmpty();
    }

    boolean awaitsPeer() {
        return hasBacklog() || inbound.isUnderWay() || isWatched();
    }

    @Override
    protected void forget(String reason) {
        parting = Parting.OVER;
        identity.abortAttempt();
        end(reason);
        upkeep.stop();
    }

    @Override
    public void shutDown() {
        if (!isUp()) {
            forget("the connection was closed");
        } else if (!isParting()) {
            beginParting(Parting.GOODBYE_UNSENT);
        }
    }

    @Override
    public long ack() {
        return delivered;
    }

    @Override
    public boolean hasOutgoing() {
        return isParting()
                ? parting == Parting.GOODBYE_UNSENT || parting == Parting.REPLY_UNSENT
                : outbound.hasWaitingFlows()
                        || refusalKind != 0
                        || hasUnsentCongestionMap()
                        || !portsClosed.isEmpty()
                        || probeUnsent
                        || inbound.hasUntoldGrants()
                        || hasUnsentNews()
                        || (sideband != null && sideband.hasOutgoing() && outbound.isOpen());
    }

    @Override
    public boolean nextMessage(OutgoingFrame message) {
        if (!linkConfirmed || isParting()) {
            return false;
        } else if (sideband == null) {
            return outbound.next(message);
        }
        sidebandsTurn = !sidebandsTurn;
        return sidebandsTurn
                ? outbound.next(sideband, message) || outbound.next(message)
                : outbound.next(message) || outbound.next(sideband, message);
    }

    @Override
    public boolean nextControl(OutgoingFrame control) throws IOException {
        if (isParting()) {
            return nextGoodbye(control);
        }
        // A refusal pauses the port, so it must not come after the map that releases it.
        if (refusalKind != 0) {
            control.begin().kind(refusalKind).ports(refusedPort, 0);
            refusalKind = 0;
        } else if (hasUnsentCongestionMap()) {
            sendCongestionMap(control, 0);
        } else if (probeUnsent) {
            control.begin().kind(Kind.PROBE);
            probeUnsent = false;
        } else {
            return inbound.nextGrant(control) || (hasUnsentNews() && news().next(control)) || nextClosedPort(control);
        }
        return true;
    }

    @Override
    public void onFrame(Header header, DirectBuffer payload, int offset, int length) throws IOException {
        hear();
        linkConfirmed = true;
        if (outbound.acknowledge(header.ack())) {
            upkeep.onProgress();
        }
        if (header.sequence() != 0) {
            onFragment(header, payload, offset, length);
        } else if (header.kind() == Kind.MEMORY && header.length() == length && engine.sidebands() != null) {
            sideband().onFrame(payload, offset, length);
            upkeep.onProgress();
        } else if (header.length() != length || length > CongestionMap.MAX_BYTES) {
            throw new ProtocolException("the peer sent a control frame of the wrong length");
        } else if (header.hasFlag(Header.CONGESTION_MAP)) {
            byte[] bitmap = new byte[length];
            payload.getBytes(offset, bitmap);
            onCongestionMap(bitmap);
        } else {
            onControl(header);
        }
    }

    @Override
    public void onPartialFrame() {
        hear();
        upkeep.onMessageArriving();
        link().acknowledgeWithin(heartbeatNanos); // Its probe would be stuck behind its own data.
    }

    @Override
    protected void onLinkLost(String reason) {
        linkConfirmed = false;
        if (sideband != null) {
            sideband.onLinkLost(reason);
            sideband = null;
        }
        discarding = false;
        refusalKind = 0;
        probeUnsent = false;
        if (!isParting()) {
            counters.increment(Counter.LINKS_LOST);
            upkeep.onLinkDown();
            engine.host().log(hasBacklog() ? Level.INFO : Level.DEBUG, "Link to " + this + " is down: " + reason);
        } else if (parting != Parting.OVER) {
            forget("the link broke during a goodbye: " + reason);
        }
    }

    @Override
    protected void onBacklogBegun() {
        upkeep.onAwaitingPeer();
    }

    @Override
    protected void requestAck() {
        probeUnsent = true;
        requestTransmit();
    }

    @Override
    protected void onPortClosed(int port) {
        if (portsKnownToPeer.contains(port) && isUnbound(port) && !hasFlowFrom(port)) {
            portsClosed.addInt(port);
            portsKnownToPeer.remove(port);
            requestTransmit();
        }
    }

    /** An earlier socket on the port may linger on, and what it sends would teach the peer the port again. */
    private boolean hasFlowFrom(int port) {
        return flows().stream().anyMatch(flow -> flow.endpoint().address().getPort() == port);
    }

    @Override
    protected void attach(Flow flow) {
        introduce(flow.endpoint().address().getPort());
        super.attach(flow);
    }

    @Override
    protected boolean isDormant() {
        return super.isDormant() && !identity.hasAttempt();
    }

    @Override
    protected Sideband sideband() {
        if (sideband == null) {
            sideband = requireNonNull(engine.sidebands()).open(this, link());
        }
        return sideband;
    }

    @Override
    protected boolean poll() {
        boolean happened = super.poll();
        if (parting == Parting.OVER && isUp()) {
            forget("both ends said goodbye");
        }
        return happened;
    }

    private void onFragment(Header header, DirectBuffer payload, int offset, int length) throws ProtocolException {
        boolean first = header.hasMark(Header.FIRST_FRAGMENT);
        boolean next = first && header.sequence() == delivered + 1 && !inbound.isUnderWay();
        if (isParting() || (discarding && !next)) {
            onPartialFrame();
            return;
        }
        if ((first && !next) || refusalKind != 0) {
            throw new ProtocolException("the peer sent message " + header.sequence() + " after " + delivered);
        }
        discarding = false;
        Inbound.Status status = first ? begin(header) : Inbound.Status.INCOMPLETE;
        if (status == Inbound.Status.INCOMPLETE) {
            status = inbound.add(header, payload, offset, length);
        }
        switch (status) {
            case INCOMPLETE -> {
                onPartialFrame();
            }
            case DELIVERED -> onDelivered(header);
            case FULL -> refuse(Kind.REFUSED_FULL, header);
            case NO_PORT -> refuse(Kind.REFUSED_NO_PORT, header);
            case TOO_LARGE -> refuse(Kind.REFUSED_TOO_LARGE, header);
            case GONE -> refuse(Kind.REFUSED_GONE, header);
            case NO_START -> refuse(Kind.REFUSED_NO_START, header);
        }
    }

    /** A ping or a marker is a message for the node itself, and its ack is the answer. */
    private Inbound.Status begin(Header header) throws ProtocolException {
        if (header.destinationPort() != Endpoint.PING_PORT) {
            return inbound.begin(header);
        }
        counters.add(Counter.PINGS_RECEIVED, header.kind() == Kind.MARKER ? 0 : 1);
        return Inbound.Status.DELIVERED;
    }

    private void onDelivered(Header header) {
        delivered++;
        introduce(header.destinationPort());
        upkeep.onProgress();
        boolean urgent = header.hasFlag(Header.ACK_REQUIRED) || engine.isExiting();
        link().acknowledgeWithin(urgent ? 0 : Limits.ACK_DELAY_NANOS);
    }

    private void refuse(int kind, Header header) {
        discarding = true;
        refusalKind = kind;
        refusedPort = header.destinationPort();
        counters.increment(Counter.MESSAGES_REFUSED);
    }

    private void onControl(Header header) throws ProtocolException {
        int kind = header.kind();
        switch (kind) {
            case Kind.PLAIN -> {}
            case Kind.PROBE -> link().acknowledgeWithin(0);
            case Kind.PORT_CLOSED -> removeRoutesTo(header.sourcePort());
            case Kind.GOODBYE -> onGoodbye();
            case Kind.REFUSED_FULL, Kind.REFUSED_NO_PORT, Kind.REFUSED_TOO_LARGE ->
                onRefused(kind, header.sourcePort());
            default -> onControlOfVersion2(header);
        }
    }

    private void onControlOfVersion2(Header header) throws ProtocolException {
        switch (profile().takesPieces() ? header.kind() : Kind.PLAIN) {
            case Kind.REFUSED_NO_START, Kind.REFUSED_GONE -> onRefused(header.kind(), header.sourcePort());
            case Kind.ASK -> {
                if (!isParting()) {
                    inbound.onAsk(header);
                }
            }
            case Kind.GRANT -> outbound.onGrant(header);
            case Kind.PORT_QUERY -> {
                if (!isUnbound(header.destinationPort())) {
                    introduce(header.destinationPort());
                }
                news().onQuery(header.destinationPort());
            }
            case Kind.PORT_STATE -> {
                news().onState(header.sourcePort(), header.sourceSocketId());
                if (header.sourceSocketId() == 0) {
                    removeRoutesTo(header.sourcePort());
                }
            }
            default -> throw new ProtocolException("the peer sent a control frame of unknown kind " + header.kind());
        }
    }

    private void onRefused(int kind, int port) {
        Flow refused = outbound.flowAfterAck();
        takeBack();
        if (refused != null) {
            refused.onRefused(kind);
        }
        if (kind == Kind.REFUSED_FULL) {
            pause(port);
        } else if (kind == Kind.REFUSED_NO_PORT) {
            removeRoutesTo(port);
        }
        resumeFlows();
    }

    private void onGoodbye() {
        takeBack();
        if (parting == Parting.GOODBYE_SENT) {
            parting = Parting.OVER;
        } else if (parting == Parting.NO || parting == Parting.GOODBYE_UNSENT) {
            engine.host().log(Level.DEBUG, "Link to " + this + " is down: the peer said goodbye");
            beginParting(Parting.REPLY_UNSENT);
        }
        resumeFlows();
    }

    private void takeBack() {
        link().abandonMessage();
        outbound.takeBack();
    }

    private void beginParting(Parting state) {
        parting = state;
        inbound.abandon();
        link().abandonMessage();
        removeAllRoutes();
        upkeep.onParting();
        requestTransmit();
    }

    private boolean nextGoodbye(OutgoingFrame control) {
        if (!hasOutgoing()) {
            return false;
        }
        parting = parting == Parting.GOODBYE_UNSENT ? Parting.GOODBYE_SENT : Parting.REPLY_SENT;
        control.begin().kind(Kind.GOODBYE);
        return true;
    }

    private boolean nextClosedPort(OutgoingFrame control) {
        while (!portsClosed.isEmpty()) {
            int port = portsClosed.pollInt();
            if (isUnbound(port)) {
                control.begin().kind(Kind.PORT_CLOSED).ports(port, 0);
                return true;
            }
            introduce(port);
        }
        return false;
    }

    private boolean isUnbound(int port) {
        return engine.endpointAt(localIp(), port) == null;
    }
}
