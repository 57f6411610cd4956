package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.CongestionMap;
import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.queue.Peer;
import io.rds4j.transport.internal.queue.Signal;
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

    private final PeerProfile profile;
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
    private @Nullable PortNews news;

    // A failure is dealt with in steps that can each be done again, since the heap may be full.
    private final Signal recovery;
    private @Nullable Throwable thrown;
    private @Nullable Link unclosedLink;
    private @Nullable String untoldLoss;
    private @Nullable String unfinishedEnd;

    /** The engine's marks: whether it is being polled, and whether it is about to transmit. */
    boolean polled;

    boolean transmitting;

    @SuppressWarnings("this-escape") // Inbound only keeps the reference.
    protected Connection(Engine engine, Peer peer, PeerProfile profile, InetAddress localIp, InetAddress remoteIp) {
        this.engine = engine;
        this.peer = peer;
        this.profile = profile;
        recovery = engine.newSignal(this::recover);
        this.localIp = localIp;
        this.remoteIp = remoteIp;
        timers = engine.timers();
        counters = engine.counters();
        outbound = new Outbound(engine, profile.takesPieces());
        inbound = new Inbound(engine, this, profile.takesPieces());
    }

    /** Ends the connection in good order, because the node is closing and its sockets have lingered. */
    public abstract void shutDown();

    /** Ends the connection at once, by way of {@link #end}. */
    protected abstract void forget(String reason);

    /** The link has gone, and what was arriving on it has been dropped. */
    protected abstract void onLinkLost(String reason);

    /** A flow or a watch has begun to wait for the peer. */
    protected abstract void onBacklogBegun();

    /** Asks the peer to acknowledge now. */
    protected abstract void requestAck();

    /** A socket on a local port has closed and lingered. */
    protected abstract void onPortClosed(int port);

    public final Peer peer() {
        return peer;
    }

    public final PeerProfile profile() {
        return profile;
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
        if (link != null) {
            unclosedLink = link;
            untoldLoss = reason;
            link = null;
            engine.countLink(false);
        }
        try {
            finishLinkLoss();
        } catch (OutOfMemoryError shortage) {
            retryLater();
            throw shortage;
        }
    }

    /**
     * Contains whatever one of its steps has thrown. Trouble with the path or a full heap costs the link, and the next
     * one resumes. After anything else its state cannot be trusted, so it ends, and reports what is under way. An {@link
     * InternalError} is how the JVM reports, sometimes late, that a peer has truncated a mapped file.
     */
    public final void onThrown(Throwable failure) {
        thrown = thrown == null ? failure : thrown;
        try {
            recover();
        } catch (OutOfMemoryError shortage) {
            retryLater();
            throw shortage;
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
        if (news != null) {
            news.onLinkUp();
        }
    }

    /** Whether it is saying goodbye, and takes no more messages. */
    protected boolean isParting() {
        return false;
    }

    /** Whether a handshake is about to give it a link. */
    protected boolean isResuming() {
        return false;
    }

    protected final PortNews news() {
        if (news == null) {
            news = new PortNews(engine, this);
        }
        return news;
    }

    protected final boolean hasUnsentNews() {
        return news != null && news.hasOutgoing();
    }

    protected final boolean isWatched() {
        return news != null && news.hasWatches();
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
        for (Flow flow : List.copyOf(flows)) {
            flow.followRoutes();
        }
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
        for (Flow flow : flows) {
            flow.creditLink();
        }
        peerCongestion.decode(bitmap);
        counters.increment(Counter.CONGESTION_MAPS_RECEIVED);
        resumeFlows();
    }

    /** A port of the peer's is full. It stays paused until the next map, and what it had granted no longer holds. */
    protected final void pause(int port) {
        peerCongestion.set(port, true);
        for (Flow flow : flows) {
            if (flow.remotePort() == port) {
                flow.cursor().forgetRoom();
            }
        }
    }

    /** Forgets the addresses that led to a port of the peer's. A flow that still has a backlog dials. */
    protected final void removeRoutesTo(int port) {
        routes.stream().filter(route -> route.port() == port).toList().forEach(engine.routes()::remove);
    }

    protected final void removeAllRoutes() {
        List.copyOf(routes).forEach(engine.routes()::remove);
    }

    /** Ends the connection. What has left whole and is not acknowledged is reported as "may have arrived". */
    protected final void end(String reason) {
        unfinishedEnd = reason;
        try {
            dropLink(reason);
            List.copyOf(flows).forEach(flow -> flow.onPeerLost(reason));
            removeAllRoutes();
            resumeFlows();
            inbound.clear();
            engine.remove(this);
            unfinishedEnd = null;
        } catch (OutOfMemoryError shortage) {
            retryLater();
            throw shortage;
        }
    }

    /** Whether it is only being remembered, in case its peer comes back. */
    protected boolean isDormant() {
        return !isUp() && !hasBacklog();
    }

    /** Polls the link, and tells whether anything had happened. */
    protected boolean poll() {
        Link current = link;
        try {
            if (current == null || thrown != null || !current.poll()) {
                return false;
            }
            requestTransmit();
        } catch (Throwable failure) {
            onThrown(failure);
        }
        return true;
    }

    final void transmit() {
        try {
            if (link != null && thrown == null) {
                link.transmit();
            }
        } catch (Throwable failure) {
            onThrown(failure);
        }
    }

    /** Whether polling may stop until {@link #onLinkReady}. */
    final boolean arm() {
        try {
            return link == null || thrown != null || link.arm();
        } catch (Throwable failure) {
            onThrown(failure);
            return false;
        }
    }

    /** That of the link, which must be up. If it is not ready yet, the flows are resumed once it is. */
    protected abstract @Nullable Sideband sideband();

    final boolean pollsCheaply() {
        return link != null && link.pollsCheaply();
    }

    final boolean hasSamePeerAs(Connection other) {
        return peer.isSameNodeAs(other.peer);
    }

    public final boolean servesSocketsAt(@Nullable InetAddress boundIp) {
        return boundIp == null || boundIp.equals(localIp);
    }

    final boolean isPaused(int port) {
        return peerCongestion.isCongested(port);
    }

    final void announceCongestion(int port, boolean congested) {
        congestionUnsent |= ownCongestion.set(port, congested);
        if (congestionUnsent) {
            requestTransmit();
        }
    }

    final void hastenAck() {
        if (outbound.claimAckRequest()) {
            requestAck();
        }
    }

    final void addToLine(FlowCursor cursor) {
        outbound.addToLine(cursor);
        requestTransmit();
    }

    final void onPortChanged(int port) {
        if (news != null) {
            news.onPortChanged(port);
        }
    }

    protected void attach(Flow flow) {
        flows.add(flow);
    }

    final void detach(Flow flow, boolean busy) {
        flows.remove(flow);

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
        if (route.destination().target().isPlain()) {
            routeByPort.put(route.port(), route);
        }
    }

    final void removeRoute(Route route) {
        routes.remove(route);
        if (routeByPort.get(route.port()) == route) {
            routeByPort.remove(route.port());
        }
    }

    private void recover() {
        Throwable failure = thrown;
        if (failure != null) {
            String reason = Objects.toString(failure.getMessage(), failure.toString());
            if (failure instanceof IOException
                    || failure instanceof InternalError
                    || failure instanceof OutOfMemoryError) {
                counters.add(Counter.PROTOCOL_ERRORS, failure instanceof ProtocolException ? 1 : 0);
                thrown = null;
                dropLink(reason);
            } else {
                engine.host().onInternalError(failure);
                thrown = null;
                forget(reason);
            }
        } else if (unfinishedEnd != null) {
            forget(unfinishedEnd);
        } else {
            finishLinkLoss();
        }
    }

    private void finishLinkLoss() {
        if (unclosedLink != null) {
            unclosedLink.close();
            unclosedLink = null;
        }
        String reason = untoldLoss;
        if (reason != null) {
            inbound.onLinkLost();
            outbound.onLinkLost();
            for (Flow flow : flows) {
                flow.onLinkDown();
            }
            if (news != null) {
                news.onLinkLost();
            }
            untoldLoss = null; // The dialect may drop the link again.
            try {
                onLinkLost(reason);
            } catch (OutOfMemoryError shortage) {
                untoldLoss = reason;
                throw shortage;
            }
        }
    }

    private void retryLater() {
        recovery.raise();
        engine.host().wake();
    }
}
