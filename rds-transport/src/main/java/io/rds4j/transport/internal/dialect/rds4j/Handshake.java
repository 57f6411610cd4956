package io.rds4j.transport.internal.dialect.rds4j;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.CongestionMap;
import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.NodeProfile;
import io.rds4j.transport.internal.core.PeerProfile;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.queue.Peer;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The decisions of one handshake, at either end: which connection a new link belongs to, and where each end resumes.
 * The host carries the messages, and chooses a fabric once the link is attached.
 */
public final class Handshake {
    /** The host's side of a handshake. */
    public interface Channel {
        /** Queues a message. Trouble is reported later, through {@link Handshake#fail}. */
        void send(HandshakeMessage greeting);

        /** The link has its connection. The host must go on to {@link Handshake#complete} or {@link Handshake#fail}. */
        void onAttached();

        /** There will be no link. What was sent should still reach the peer. */
        void close();
    }

    /**
     * What the host knows of a new TCP connection.
     *
     * @param local our end; as the acceptor, with the port that was called
     * @param certificates what the peer has proved under TLS
     */
    public record Ends(InetSocketAddress local, InetAddress remoteIp, List<X509Certificate> certificates) {}

    private enum State {
        AWAITING_HELLO,
        AWAITING_WELCOME,
        AWAITING_ATTACH,
        AWAITING_ATTACHED,
        ATTACHED,
        ENDED
    }

    private final Engine engine;
    private final Channel channel;
    private final Ends ends;
    private final @Nullable Dial dial;
    private final HandshakeMessage.Terms ownTerms;
    private HandshakeMessage.@Nullable Terms peerTerms;
    private PeerProfile peerProfile = PeerProfile.PLAIN;
    private @Nullable Rds4jConnection connection;
    private State state;

    /** Begins as the dialler, which speaks first; or without a {@code dial}, as the acceptor. */
    public Handshake(Engine engine, Channel channel, Ends ends, @Nullable Dial dial, HandshakeMessage.Terms ownTerms) {
        this.engine = engine;
        this.channel = channel;
        this.ends = ends;
        this.dial = dial;
        this.ownTerms = ownTerms;
        state = dial == null ? State.AWAITING_HELLO : State.AWAITING_WELCOME;
        if (dial != null) {
            int newest = engine.profile().newestVersion();
            channel.send(
                    new HandshakeMessage.Hello(HandshakeMessage.OLDEST_VERSION, newest, ownTerms, ownProfile(newest)));
        }
    }

    /** Acts on a message from the peer. After an exception the host must call {@link #fail}. */
    public void onGreeting(HandshakeMessage greeting) throws ProtocolException {
        if (greeting instanceof HandshakeMessage.Rejected rejected) {
            engine.host().log(Level.WARNING, "Peer " + describePeer() + " rejected us: " + rejected.reason());
            Rds4jConnection unwanted = state == State.AWAITING_ATTACHED ? connection : null;
            fail(Dial.Outcome.rejected("the peer rejected us: " + rejected.reason()));
            if (unwanted != null && unwanted.identity().isKnownToPeer()) {
                unwanted.forget("the peer will not resume the connection: " + rejected.reason());
            }
        } else if (state == State.AWAITING_HELLO && greeting instanceof HandshakeMessage.Hello hello) {
            onHello(hello);
        } else if (state == State.AWAITING_WELCOME && greeting instanceof HandshakeMessage.Welcome welcome) {
            onWelcome(welcome, requireNonNull(dial));
        } else if (state == State.AWAITING_ATTACH && greeting instanceof HandshakeMessage.Attach attach) {
            onAttach(attach);
        } else if (state == State.AWAITING_ATTACHED) {
            onAttachReply(greeting, requireNonNull(connection));
        } else {
            throw unexpected(greeting);
        }
    }

    /** The depth that both ends offer for TCP. */
    public int depth() {
        return Math.min(ownTerms.depth(), requireNonNull(peerTerms).depth());
    }

    /** The frame size that both ends offer for TCP. */
    public int frameBytes() {
        return Math.min(ownTerms.frameBytes(), requireNonNull(peerTerms).frameBytes());
    }

    /** Whether the peer is willing to use a fabric. */
    public boolean peerAllows(int fabricCode) {
        return (requireNonNull(peerTerms).fabrics() & 1 << fabricCode) != 0;
    }

    /** The connection that the link is attached to. */
    public Connection connection() {
        return requireNonNull(connection);
    }

    /** Hands the finished link to its connection. */
    public void complete(Link link, TransportKind transport, String reason) {
        Rds4jConnection attached = requireNonNull(connection);
        state = State.ENDED;
        attached.identity().onAttemptEnded();
        long heartbeatNanos = TimeUnit.MILLISECONDS.toNanos(
                Math.max(1, requireNonNull(peerTerms).heartbeatMillis()));
        attached.onLinkUp(link, peer(), heartbeatNanos, transport, reason);
        if (dial != null) {
            dial.end(Dial.Outcome.ANSWERED);
        }
    }

    /** Tells the peer why we will not talk to it, and ends. */
    public void reject(String reason) {
        engine.counters().increment(Counter.HANDSHAKES_REJECTED);
        engine.host().log(Level.WARNING, "Rejected peer " + describePeer() + ": " + reason);
        channel.send(new HandshakeMessage.Rejected(reason));
        fail(Dial.Outcome.rejected(reason));
    }

    /** Ends without a link. Harmless if it has ended already. */
    public void fail(Dial.Outcome outcome) {
        if (state != State.ENDED) {
            state = State.ENDED;
            channel.close();
            if (connection != null) {
                connection.identity().onAttemptEnded();
            }
            if (dial != null) {
                dial.end(outcome);
            }
        }
    }

    /** The error for a message that has no place where it came. */
    public static ProtocolException unexpected(HandshakeMessage greeting) {
        return new ProtocolException("the peer sent " + greeting.getClass().getSimpleName() + " out of turn");
    }

    private void onHello(HandshakeMessage.Hello hello) {
        int version = Math.min(hello.newestVersion(), engine.profile().newestVersion());
        if (agree(version >= hello.oldestVersion() ? version : hello.oldestVersion(), hello.terms())) {
            state = State.AWAITING_ATTACH;
            peerProfile = profileOf(version, hello.profile(), ends.remoteIp());
            channel.send(new HandshakeMessage.Welcome(version, ownTerms, ends.local(), ownProfile(version)));
        }
    }

    private boolean agree(int version, HandshakeMessage.Terms terms) {
        peerTerms = terms;
        if (version < HandshakeMessage.OLDEST_VERSION
                || version > engine.profile().newestVersion()) {
            reject("protocol version " + version + " is not between " + HandshakeMessage.OLDEST_VERSION + " and "
                    + engine.profile().newestVersion() + ": upgrade the older node");
        } else if (terms.depth() < HandshakeMessage.MIN_DEPTH || terms.frameBytes() < CongestionMap.MAX_BYTES) {
            reject("a ring needs " + HandshakeMessage.MIN_DEPTH + " frames of " + CongestionMap.MAX_BYTES
                    + " bytes or more");
        }
        return state != State.ENDED;
    }

    private void onWelcome(HandshakeMessage.Welcome welcome, Dial ourDial) {
        if (!agree(welcome.version(), welcome.terms())) {
            return;
        }
        peerProfile = profileOf(
                welcome.version(), welcome.profile(), welcome.address().getAddress());
        if (!ourDial.accepts(peer(), peerProfile)) {
            fail(Dial.Outcome.STRANGER);
            return;
        }
        Rds4jConnection chosen = findForDial(welcome.address().getAddress(), ourDial);
        if (chosen == null) {
            UUID token = new UUID(engine.random().nextLong(), engine.random().nextLong());
            ResumeState.Opening opening =
                    new ResumeState.Opening(ourDial.boundIp(), welcome.address().getAddress());
            chosen = open(new ResumeState(engine.random().nextLong(), token, opening));
        }
        if (chosen == null) {
            return;
        }
        boolean needsLink = !chosen.isUp() && !chosen.identity().hasAttempt();
        if (needsLink) {
            connection = chosen;
            state = State.AWAITING_ATTACHED;
            channel.send(chosen.identity().propose(this, chosen.ack()));
        }
        ourDial.onAnswered(chosen, welcome.address().getPort());
        if (!needsLink) {
            fail(Dial.Outcome.ANSWERED);
        }
    }

    /** The connection that the address was on, a broken one first; or else the one we opened between the same IPs. */
    private @Nullable Rds4jConnection findForDial(InetAddress answeringIp, Dial ourDial) {
        Rds4jConnection involved = null;
        Rds4jConnection alike = null;
        for (Rds4jConnection other : candidates()) {
            boolean sameEnds = hasSameEnds(other, answeringIp);
            // The peer takes a connection's addresses from the first link that it sees, so they must be ours.
            if (!other.servesSocketsAt(ourDial.boundIp())
                    || !peer().mayActAs(other.peer())
                    || !(other.identity().isKnownToPeer() || sameEnds)) {
                continue;
            }
            if (ourDial.destination().involves(other) && (involved == null || (involved.isUp() && !other.isUp()))) {
                involved = other;
            }
            alike = alike == null && sameEnds ? other : alike;
        }
        return involved != null ? involved : alike;
    }

    private boolean hasSameEnds(Rds4jConnection other, InetAddress answeringIp) {
        ResumeState.Opening opening = other.identity().opening();
        return opening != null
                && opening.answeringIp().equals(answeringIp)
                && other.localIp().equals(ends.local().getAddress())
                && Target.isSameHost(other.remoteIp(), ends.remoteIp());
    }

    private void onAttach(HandshakeMessage.Attach attach) throws ProtocolException {
        Rds4jConnection named = null;
        for (Rds4jConnection other : candidates()) {
            named = named == null && other.identity().isNamedBy(attach) ? other : named;
        }
        if (named == null && !(attach.create() && attach.fromOpener())) {
            decline(new HandshakeMessage.Forgotten());
            return;
        }
        if (named == null) {
            named = open(new ResumeState(attach.connectionId(), attach.token(), null));
        }
        if (named == null) {
            return;
        }
        if (!peer().mayActAs(named.peer())) {
            reject("the connection belongs to another principal than " + peer().principal());
        } else if (!named.identity().hasToken(attach.token())) {
            reject("a resume came with the wrong token");
        } else if (!named.identity().observe(attach.linkNumber())) {
            decline(new HandshakeMessage.Superseded(named.identity().highestLinkNumber()));
        } else {
            named.identity().replaceAttempt(this);
            connection = named;
            named.dropLink("the peer has replaced it"); // Before our ack is stated: the old link could still raise it.
            named.introduce(ends.local().getPort());
            named.resumeAt(attach.ack());
            channel.send(new HandshakeMessage.Attached(named.ack()));
            onAttached();
        }
    }

    private void onAttachReply(HandshakeMessage reply, Rds4jConnection proposed) throws ProtocolException {
        if (reply instanceof HandshakeMessage.Attached attached) {
            proposed.identity().markKnownToPeer();
            proposed.resumeAt(attached.ack());
            onAttached();
        } else if (reply instanceof HandshakeMessage.Superseded superseded) {
            proposed.identity().observe(superseded.linkNumber());
            fail(Dial.Outcome.ANSWERED);
        } else if (reply instanceof HandshakeMessage.Forgotten) {
            proposed.forget("the peer has forgotten the connection");
        } else {
            throw unexpected(reply);
        }
    }

    private void onAttached() {
        state = State.ATTACHED;
        channel.onAttached();
    }

    private void decline(HandshakeMessage reply) {
        channel.send(reply);
        fail(Dial.Outcome.ANSWERED);
    }

    /** A new connection, or null if the handshake had to be rejected. */
    private @Nullable Rds4jConnection open(ResumeState identity) {
        String obstacle = engine.obstacleToNewConnection();
        if (obstacle != null) {
            reject(obstacle);
            return null;
        }
        Rds4jConnection opened =
                new Rds4jConnection(engine, peer(), peerProfile, ends.local().getAddress(), ends.remoteIp(), identity);
        engine.add(opened);
        return opened;
    }

    private HandshakeMessage.@Nullable Profile ownProfile(int version) {
        NodeProfile own = engine.profile();
        HandshakeMessage.Home home =
                new HandshakeMessage.Home(own.networkId(), ends.local().getAddress());
        return version < 2 ? null : new HandshakeMessage.Profile(own.name(), home);
    }

    /** A peer of version 1 says nothing of itself, so we go by the address that it is {@code presumed} to have. */
    private PeerProfile profileOf(int version, HandshakeMessage.@Nullable Profile told, InetAddress presumed) {
        if (told == null) {
            return new PeerProfile(version, "", null, presumed.equals(ends.remoteIp()));
        }
        HandshakeMessage.Home home = told.home();
        boolean direct = home.ip().equals(ends.remoteIp())
                && (!home.ip().isLoopbackAddress()
                        || home.networkId() == engine.profile().networkId());
        return new PeerProfile(version, told.name(), home, direct);
    }

    private List<Rds4jConnection> candidates() {
        List<Rds4jConnection> candidates = new ArrayList<>();
        for (Connection other : engine.connectionsTo(requireNonNull(peerTerms).node())) {
            if (other instanceof Rds4jConnection ours && !ours.isParting()) {
                candidates.add(ours);
            }
        }
        return candidates;
    }

    private Peer peer() {
        return new Peer(requireNonNull(peerTerms).node(), ends.certificates());
    }

    private String describePeer() {
        return dial != null ? dial.address().toString() : ends.remoteIp().getHostAddress();
    }
}
