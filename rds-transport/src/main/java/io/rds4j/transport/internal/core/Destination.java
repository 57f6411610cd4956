package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.queue.Peer;
import io.rds4j.transport.internal.queue.Target;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Something that the application sends to, watches or hears from, with the ways to reach it. */
public final class Destination {
    private final Target target;
    private final InetSocketAddress address;
    private final boolean alias;

    /** The best first. */
    final List<Route> routes = new ArrayList<>(1);

    final List<Follower> followers = new ArrayList<>(1);
    final List<Dial> dials = new ArrayList<>(0);
    final Dial.History dialHistory = new Dial.History();

    /** Whom the address stands for, if the application can only have learnt it from a datagram. */
    @Nullable
    Origin origin;

    /** Until when it goes on standing for them, once it has no route. */
    long keptUntilNanos = Timers.NEVER;

    /** The node that an address was first heard from. */
    record Origin(Peer peer, PeerProfile profile) {
        boolean isSucceededBy(Peer other, PeerProfile otherProfile) {
            return peer.node().equals(other.node()) || profile.hasSameHomeAs(otherProfile);
        }
    }

    Destination(Target target, InetSocketAddress address, boolean alias) {
        this.target = target;
        this.address = address;
        this.alias = alias;
    }

    public Target target() {
        return target;
    }

    /** What is dialled. */
    public InetSocketAddress address() {
        return address;
    }

    /** Whether the address is, or until lately was, reached over {@code connection}. */
    public boolean involves(Connection connection) {
        for (Route route : routes) {
            if (route.connection() == connection) {
                return true;
            }
        }
        for (Follower follower : followers) {
            if (follower.connection() == connection) {
                return true;
            }
        }
        return false;
    }

    /** Whether we made the address up, so that dialling it would reach a stranger. */
    boolean isAlias() {
        return alias;
    }

    /** Whether it means one socket of one node, and no successor. */
    boolean isOneSocket() {
        return target.sender() != null;
    }

    /** That socket's id, or 0 if any will do. */
    int socketId() {
        Target.Sender sender = target.sender();
        return sender == null ? 0 : sender.socketId();
    }

    /** Whether it stands for a sender that did not listen at this address, and so must not pass to whoever does. */
    boolean isReserved() {
        return alias || (origin != null && !origin.profile().direct());
    }

    /** Whether a node that has answered a dial is one that the application can have meant. */
    boolean accepts(Peer peer, PeerProfile profile) {
        Target.Sender sender = target.sender();
        if (sender != null) {
            return sender.peer().isSameNodeAs(peer);
        }
        return origin == null || !isReserved() || origin.isSucceededBy(peer, profile);
    }

    /** Whether what comes over {@code connection} may be shown under this address. */
    boolean mayStandFor(Connection connection) {
        for (Route route : routes) {
            if (route.connection().isUp() && !route.connection().hasSamePeerAs(connection)) {
                return false;
            }
        }
        return !alias
                && (origin == null
                        || origin.isSucceededBy(connection.peer(), connection.profile())
                        || (origin.profile().direct() && connection.profile().direct()));
    }

    /** The best route for a socket that is bound to {@code boundIp}, or to every address if that is null. */
    @Nullable
    Route routeFor(@Nullable InetAddress boundIp) {
        for (int i = 0; i < routes.size(); i++) {
            if (routes.get(i).connection().servesSocketsAt(boundIp)) {
                return routes.get(i);
            }
        }
        return null;
    }

    boolean isBeingDialled(@Nullable InetAddress boundIp) {
        for (Dial dial : dials) {
            if (Objects.equals(dial.boundIp(), boundIp)) {
                return true;
            }
        }
        return false;
    }

    boolean isUnused() {
        return routes.isEmpty() && followers.isEmpty() && dials.isEmpty();
    }
}
