package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.CongestionMap;
import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.queue.Peer;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Everything between this node and one peer that outlives a link: flows, routes, numbered messages and congestion. A
 * subclass adds a dialect's rules for resuming, duplicates and control frames.
 */
public abstract class Connection implements Link.Owner {
    protected final Engine engine;
    protected final Timers timers;
    protected final Counters counters;
    public final Outbound outbound;
    public final Inbound inbound;

    private final String principal;
    private final InetAddress localIp;
    private final InetAddress remoteIp;
    private final Set<Flow> flows = new LinkedHashSet<>();
    private final Set<Route> routes = new LinkedHashSet<>();
    private final Int2ObjectHashMap<Route> routeByPort = new Int2ObjectHashMap<>();
    private final CongestionMap peerCongestion = new CongestionMap();
    private final CongestionMap ownCongestion = new CongestionMap();
    private boolean congestionUnsent;
    private Peer peer;
    private @Nullable Link link;
    private TransportKind transport = TransportKind.AUTO;
    private String transportReason = "";
    private int busyFlows;
    private long linkUpNanos;
    private long heardNanos;

    /** The engine's marks: whether it is being polled, and whether it is about to transmit. */
    boolean polled;

    boolean transmitting;

    @SuppressWarnings("this-escape") // Inbound only keeps the reference.
    protected Connection(Engine engine, Peer peer, InetAddress localIp, InetAddress remoteIp) {
        this.engine = engine;
        this.peer = peer;
        principal = peer.principal();
        this.localIp = localIp;
        this.remoteIp = remoteIp;
        timers = engine.timers();
        counters = engine.counters();
        outbound = new Outbound(counters);
        inbound = new Inbound(engine, this);
    }

    /** Ends the connection in good order, because the node is closing and its sockets have lingered. */
    public abstract void shutDown();

    /** The link has gone, and what was arriving on it has been dropped. */
    protected abstract void onLinkLost(String reason);

    /** A flow has begun to wait for the peer, and no other was. */
    protected abstract void onBacklogBegun();

    /** Asks the peer to acknowledge now. */
    protected abstract void requestAck();

    /** The last socket on a local port has closed and lingered. */
    protected abstract void onPortClosed(int port);

    public final Peer peer() {
        return peer;
    }

    public final InetAddress localIp() {
        return localIp;
    }

    public final InetAddress remoteIp() {
        return remoteIp;
    }

    public final boolean isUp() {
        return link != null;
    }

    /** Has the link polled, since its fabric says that something has happened. */
    public final void onLinkReady() {
        engine.startPolling(this);
    }

    /** Ends the link, if there is one. Nothing is lost. Not to be called from within the link. */
    public final void dropLink(String reason) {
        Link old = link;
        if (old != null) {
            flows.forEach(Flow::creditLiveLink);
            link = null;
            old.close();
            inbound.abandon();
            engine.countLink(false);
            flows.forEach(Flow::onLinkDown);
            onLinkLost(reason);
        }
    }

    /** Replaces the link because the application has asked. A dialect may take its time, if that saves data. */
    public void resetLink(String reason) {
        dropLink(reason);
    }

    /** Sends the ack without the usual wait, because the process may be about to end. */
    public final void acknowledgeNow() {
        if (link != null) {
            link.acknowledgeWithin(0);
        }
    }

    public final Collection<Flow> flows() {
        return flows;
    }

    /** The present or last link's, by its name in the API; empty before the first. */
    public final TransportKind transport() {
        return transport;
    }

    public final String transportReason() {
        return transportReason;
    }

    @Override
    public final void requestTransmit() {
        engine.scheduleTransmit(this);
    }

    @Override
    public String toString() {
        String where = routes.isEmpty()
                ? remoteIp.getHostAddress()
                : routes.iterator().next().destination().address().toString();
        return where + " (node " + peer.node() + ")";
    }

    /** Starts to use {@code newLink}, which begins with our congestion map. */
    protected final void useLink(Link newLink, Peer provenPeer, TransportKind newTransport, String reason) {
        link = newLink;
        peer = provenPeer;
        transport = newTransport;
        transportReason = reason;
        linkUpNanos = timers.nowNanos();
        heardNanos = linkUpNanos;
        congestionUnsent = true;
        engine.countLink(true);
        counters.increment(Counter.LINKS_OPENED);
        engine.host().log(Level.DEBUG, "Link to " + this + " is up on " + newTransport + ": " + reason);
        onLinkReady();
        requestTransmit();
        resumeFlows();
    }

    /** Whether the peer takes back a message that we refuse. If not, an inbox grows as far as the node's budget. */
    protected boolean canRefuse() {
        return true;
    }

    public final Link link() {
        return requireNonNull(link);
    }

    /** Notes a sign of life. */
    protected final void hear() {
        heardNanos = timers.nowNanos();
    }

    public final long heardNanos() {
        return heardNanos;
    }

    /** Whether a sign of life means that acks will follow, as it does in our own dialect. */
    protected boolean isKnownToAcknowledge() {
        return true;
    }

    public final long linkAgeNanos() {
        return timers.nowNanos() - linkUpNanos;
    }

    protected final boolean hasBacklog() {
        return busyFlows > 0;
    }

    /** Has each flow look again at where and whether it may send. */
    protected final void resumeFlows() {
        List.copyOf(flows).forEach(Flow::followRoutes);
    }

    protected final boolean hasUnsentCongestionMap() {
        return congestionUnsent;
    }

    /** Fills in our congestion map, padded to {@code minBytes}. */
    protected final void sendCongestionMap(OutgoingFrame control, int minBytes) throws IOException {
        byte[] bitmap = ownCongestion.encode();
        bitmap = Arrays.copyOf(bitmap, Math.max(bitmap.length, minBytes));
        if (bitmap.length == 0) {
            control.begin();
        } else {
            Chunk chunk = engine.pool().acquire(bitmap.length, null);
            if (chunk == null) {
                throw new IOException("the JVM has no direct memory left: raise -XX:MaxDirectMemorySize");
            }
            chunk.write(0, bitmap, 0, bitmap.length);
            control.begin(chunk, bitmap.length);
            chunk.release();
        }
        control.header().flags(Header.CONGESTION_MAP);
        congestionUnsent = false;
        counters.increment(Counter.CONGESTION_MAPS_SENT);
    }

    protected final void onCongestionMap(byte[] bitmap) {
        flows.forEach(Flow::creditLiveLink);
        peerCongestion.decode(bitmap);
        counters.increment(Counter.CONGESTION_MAPS_RECEIVED);
        resumeFlows();
    }

    /** Pauses a port of the peer's until its next map. */
    protected final void pause(int port) {
        peerCongestion.set(port, true);
    }

    /** Forgets the addresses that led to a port of the peer's. A flow that still has a backlog dials. */
    protected final void removeRoutesTo(int port) {
        routes.stream().filter(route -> route.port() == port).toList().forEach(engine.routes()::remove);
    }

    protected final void removeAllRoutes() {
        List.copyOf(routes).forEach(engine.routes()::remove);
    }

    /** Ends the connection. What is still numbered is reported as "may have arrived". */
    protected final void end(String reason) {
        dropLink(reason);
        List.copyOf(flows).forEach(flow -> flow.onPeerLost(reason));
        removeAllRoutes();
        resumeFlows();
        engine.remove(this);
    }

    /** Whether it is only being remembered, in case its peer comes back. */
    protected boolean isDormant() {
        return !isUp() && !hasBacklog();
    }

    /** Polls the link, and tells whether anything had happened. */
    protected boolean poll() {
        Link current = link;
        try {
            if (current == null || !current.poll()) {
                return false;
            }
            requestTransmit();
        } catch (IOException | RuntimeException | InternalError failure) {
            onLinkFailed(failure);
        }
        return true;
    }

    final void transmit() {
        try {
            if (link != null) {
                link.transmit();
            }
        } catch (IOException | RuntimeException | InternalError failure) {
            onLinkFailed(failure);
        }
    }

    /** Whether polling may stop until {@link #onLinkReady}. */
    final boolean arm() {
        try {
            return link == null || link.arm();
        } catch (IOException | RuntimeException | InternalError failure) {
            onLinkFailed(failure);
            return false;
        }
    }

    /** That of the link, which must be up. If it is not ready yet, the flows are resumed once it is. */
    protected abstract @Nullable Sideband sideband();

    final boolean pollsCheaply() {
        return link != null && link.pollsCheaply();
    }

    /** A node's id is only a claim, so under TLS the principal must be the same too. */
    final boolean hasSamePeerAs(Connection other) {
        return peer.node().equals(other.peer.node()) && principal.equals(other.principal);
    }

    public final boolean servesSocketsAt(@Nullable InetAddress boundIp) {
        return boundIp == null || boundIp.equals(localIp);
    }

    final boolean isPaused(int port) {
        return peerCongestion.isCongested(port);
    }

    final void announceCongestion(int port, boolean congested) {
        if (ownCongestion.set(port, congested)) {
            congestionUnsent = true;
            requestTransmit();
        }
    }

    final void hastenAck() {
        if (outbound.claimAckRequest()) {
            requestAck();
        }
    }

    final void addToLine(Flow flow) {
        outbound.addToLine(flow);
        requestTransmit();
    }

    final List<Message> removeUnacknowledged(Flow flow) {
        return outbound.remove(flow);
    }

    protected void attach(Flow flow, boolean busy) {
        flows.add(flow);
        if (busy) {
            countBusyFlow(true);
        }
    }

    final void detach(Flow flow, boolean busy) {
        flows.remove(flow);
        outbound.removeFromLine(flow);
        if (busy) {
            countBusyFlow(false);
        }
    }

    final void countBusyFlow(boolean busy) {
        busyFlows += busy ? 1 : -1;
        if (busy && busyFlows == 1) {
            onBacklogBegun();
        }
    }

    public final Collection<Route> routes() {
        return routes;
    }

    final @Nullable Route routeFrom(int port) {
        return routeByPort.get(port);
    }

    final void addRoute(Route route) {
        routes.add(route);
        routeByPort.put(route.port(), route);
    }

    final void removeRoute(Route route) {
        routes.remove(route);
        if (routeByPort.get(route.port()) == route) {
            routeByPort.remove(route.port());
        }
    }

    /**
     * Whatever goes wrong in a link, even a mistake of our own, costs that link and no more. An {@link InternalError}
     * is how the JVM reports, sometimes late, that a peer has truncated a mapped file.
     */
    private void onLinkFailed(Throwable failure) {
        if (failure instanceof ProtocolException) {
            counters.increment(Counter.PROTOCOL_ERRORS);
        } else if (failure instanceof RuntimeException bug) {
            engine.host().onInternalError(bug);
        }
        dropLink(Objects.toString(failure.getMessage(), failure.toString()));
    }
}
