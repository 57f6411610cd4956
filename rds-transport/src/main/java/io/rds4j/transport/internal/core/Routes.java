package io.rds4j.transport.internal.core;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.queue.Peer;
import io.rds4j.transport.internal.queue.Target;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Which connection each destination is reached over, and under which address each sender is shown. An address that was
 * learnt from a datagram leads back to its sender, or fails. It passes to a successor only if the sender listened there.
 */
public final class Routes {
    /** Past this, senders are still heard, but a reply has to dial. It bounds what peers can make us remember. */
    private static final int MAX_DESTINATIONS = 65_536;

    private static final int MAX_ROUTES_PER_CONNECTION = MAX_DESTINATIONS / 4;

    /** How many addresses of senders that have left are kept from strangers, and for how long. */
    private static final int MAX_DEPARTED = MAX_DESTINATIONS / 4;

    private static final long DEPARTED_NANOS = TimeUnit.MINUTES.toNanos(10);
    private static final int HIGHEST_PORT = 65_535;

    private final Engine engine;
    private final Map<Target, Destination> destinations = new HashMap<>();

    /** The oldest first. */
    private final Set<Destination> departed = new LinkedHashSet<>();

    private int lastAliasPort = 1;

    Routes(Engine engine) {
        this.engine = engine;
    }

    /** Starts a dial, unless the same one is under way or the address is made up. */
    public boolean dial(Destination destination, @Nullable InetAddress boundIp) {
        releaseDeparted();
        if (destination.isAlias() || destination.isBeingDialled(boundIp)) {
            return false;
        }
        Dial dial = new Dial(this, destination, boundIp);
        destination.dials.add(dial);
        try {
            engine.host().dial(dial);
        } catch (RuntimeException | Error notStarted) {
            destination.dials.remove(dial);
            throw notStarted;
        }
        engine.counters().increment(Counter.DIALS);
        return true;
    }

    Destination destinationOf(Target target) {
        releaseDeparted();
        Destination destination = destinations.get(target);
        if (destination == null) {
            destination = new Destination(target, addressToDial(target), false);
            destinations.put(target, destination);
        }
        return destination;
    }

    void detach(Follower follower) {
        follower.destination.followers.remove(follower);
        dropIfUnused(follower.destination);
    }

    /** Gives a destination that means one socket the connection to its node, and tells whether that was news. */
    boolean findSender(Destination destination, @Nullable InetAddress boundIp) {
        Target.Sender sender = destination.target().sender();
        if (sender == null) {
            return false;
        }
        Route best = null;
        for (Connection connection : engine.connectionsTo(sender.peer().node())) {
            if (connection.peer().isSameNodeAs(sender.peer())
                    && !connection.isParting()
                    && connection.servesSocketsAt(boundIp)
                    && Target.namesHost(destination.address().getAddress(), connection.remoteIp())) {
                Route shown = connection.routeFrom(sender.port());
                Route found = new Route(destination, connection, sender.port());
                found.called = shown != null && shown.called;
                best = best == null || rankOf(found) > rankOf(best) ? found : best;
            }
        }
        Route present = destination.routeFor(boundIp);
        if (best == null || (present != null && rankOf(present) >= rankOf(best))) {
            return false;
        }
        link(destination, best.connection(), best.port(), best.called);
        return true;
    }

    /** Can be done again after a throw. */
    void onDialEnded(Dial dial, Destination destination, Dial.Outcome outcome) {
        List<Follower> followers = List.copyOf(destination.followers);
        if (destination.dials.remove(dial) && !outcome.isAnswer()) {
            engine.counters().increment(Counter.DIALS_FAILED);
        }
        for (Follower follower : followers) {
            if (Objects.equals(follower.endpoint.boundIp(), dial.boundIp())) {
                follower.onDialEnded(outcome);
            }
        }
        dropIfUnused(destination);
    }

    /** What comes back from a host name is shown under the address that answered. */
    void onAnswered(Destination destination, InetSocketAddress dialled, Connection connection, int port) {
        if (destination.address().isUnresolved()) {
            Destination resolved = destinationOf(new Target(dialled));
            if (!resolved.isAlias() && resolved.accepts(connection.peer(), connection.profile())) {
                onAnswered(resolved, dialled, connection, port);
            }
        }
        destination.origin = null;
        link(destination, connection, port, true);
    }

    /** The address to show for a message from {@code port}. Replies to it will go back the same way. */
    InetSocketAddress sourceOf(Connection connection, int port) throws ProtocolException {
        Route route = connection.routeFrom(port);
        return route != null && (route.called || !shouldTakeOver(route))
                ? route.destination().address()
                : learn(connection, port, route);
    }

    void remove(Route route) {
        unlink(route);
        notifyFollowers(route.destination());
        dropIfUnused(route.destination());
    }

    private InetSocketAddress learn(Connection connection, int port, @Nullable Route known) throws ProtocolException {
        Route route = known;
        InetSocketAddress address =
                route != null ? route.destination().address() : new InetSocketAddress(connection.remoteIp(), port);
        if (route == null
                && (destinations.size() >= MAX_DESTINATIONS + departed.size()
                        || connection.routes().size() >= MAX_ROUTES_PER_CONNECTION)) {
            // Nothing can be sent to port 0, which is better than reaching a stranger.
            return connection.profile().direct() ? address : new InetSocketAddress(connection.remoteIp(), 0);
        }
        Destination destination = destinationOf(new Target(address));
        if (!destination.mayStandFor(connection)) {
            if (route != null) {
                remove(route);
                route = null;
            }
            destination = newAlias(connection.remoteIp());
        }
        if (destination.origin != null || destination.isUnused()) {
            destination.origin = new Destination.Origin(connection.peer(), connection.profile());
        }
        if (route == null) {
            route = addRoute(destination, connection, port);
            noteReturn(destination);
        }
        if (destination.routes.size() == 1 || shouldTakeOver(route)) {
            takeOver(route);
        } else {
            notifyFollowers(destination); // A socket on another local address may have had no route.
        }
        return destination.address();
    }

    /** Makes {@code port} over {@code connection} the best route of a destination. */
    private void link(Destination destination, Connection connection, int port, boolean called) {
        Route route = null;
        for (Route old : List.copyOf(destination.routes)) {
            if (old.connection() == connection && old.port() == port) {
                route = old;
            } else if (old.connection() == connection) {
                unlink(old);
            }
        }
        if (route == null) {
            route = addRoute(destination, connection, port);
        } else {
            connection.addRoute(route); // Its port is shown under this address again.
        }
        route.called |= called;
        noteReturn(destination);
        takeOver(route);
    }

    /**
     * A node may have several connections to us, and a socket that is bound to one address is not behind them all. So
     * the one that it has sent over is the best, unless that has been down so long that the node may have given it up.
     */
    private int rankOf(Route route) {
        Connection connection = route.connection();
        long silentNanos = engine.timers().nowNanos() - connection.heardNanos();
        boolean alive = connection.isUp() || silentNanos < engine.limits().silenceNanos();
        return (alive && connection.routeFrom(route.port()) != null ? 2 : 0) + (connection.isUp() ? 1 : 0);
    }

    /**
     * Two nodes that have dialled each other keep to their own connections, or both would change sides for ever. But a
     * caller who turns to another of our addresses is answered from that one.
     */
    private static boolean shouldTakeOver(Route route) {
        Route best = route.destination().routes.get(0);
        Connection ours = route.connection();
        Connection theirs = best.connection();
        return best != route
                && !(theirs.isUp()
                        && theirs.hasSamePeerAs(ours)
                        && (best.called || theirs.localIp().equals(ours.localIp())));
    }

    /** Makes {@code route} the best of its destination, and ends the claims of other nodes that have no link. */
    private void takeOver(Route route) {
        Destination destination = route.destination();
        boolean ousted = false;
        for (Route other : List.copyOf(destination.routes)) {
            if (isLostStranger(other.connection(), route)) {
                unlink(other);
                ousted = true;
            }
        }
        for (int place = destination.routes.indexOf(route); place > 0; place--) {
            Collections.swap(destination.routes, place, place - 1);
        }
        for (Follower follower : List.copyOf(destination.followers)) {
            if (isLostStranger(follower.connection(), route)) {
                follower.onPeerLost("another node has taken over the address");
            }
        }
        if (ousted && destination.target().isPlain()) {
            engine.counters().increment(Counter.PEER_RESTARTS);
            UUID node = route.connection().peer().node();
            engine.host().log(Level.INFO, "Peer " + destination.address() + " has restarted: it is now node " + node);
        }
        notifyFollowers(destination);
    }

    private static boolean isLostStranger(@Nullable Connection connection, Route newcomer) {
        Peer successor = newcomer.connection().peer();
        return connection != null
                && !connection.isUp()
                && !(successor.node().equals(connection.peer().node()) && successor.mayActAs(connection.peer()));
    }

    /** Counts down from the top, where Linux hands out no ports of its own accord. */
    private Destination newAlias(InetAddress ip) throws ProtocolException {
        for (int tried = 0; tried < HIGHEST_PORT; tried++) {
            lastAliasPort = lastAliasPort == 1 ? HIGHEST_PORT : lastAliasPort - 1;
            InetSocketAddress address = new InetSocketAddress(ip, lastAliasPort);
            Destination alias = new Destination(new Target(address), address, true);
            if (destinations.putIfAbsent(alias.target(), alias) == null) {
                return alias;
            }
        }
        throw new ProtocolException("every port of " + ip.getHostAddress() + " stands for another sender already");
    }

    /** A sender that is shown under an alias may still be found at its own port. */
    private InetSocketAddress addressToDial(Target target) {
        Target.Sender sender = target.sender();
        Destination shown = sender == null ? null : destinations.get(new Target(target.address()));
        return sender != null && shown != null && shown.isAlias()
                ? new InetSocketAddress(target.address().getAddress(), sender.port())
                : target.address();
    }

    /** Both ends know the route or, if the heap is full, neither does. */
    private static Route addRoute(Destination destination, Connection connection, int port) {
        Route route = new Route(destination, connection, port);
        try {
            destination.routes.add(route);
            connection.addRoute(route);
        } catch (OutOfMemoryError shortage) {
            unlink(route);
            throw shortage;
        }
        return route;
    }

    private static void unlink(Route route) {
        route.destination().routes.remove(route);
        route.connection().removeRoute(route);
    }

    private static void notifyFollowers(Destination destination) {
        for (Follower follower : List.copyOf(destination.followers)) {
            follower.followRoutes();
        }
    }

    private void dropIfUnused(Destination destination) {
        if (!destination.target().isPlain() && destination.followers.isEmpty()) {
            while (!destination.routes.isEmpty()) { // Nothing is shown under it, so they serve nobody.
                unlink(destination.routes.get(0));
            }
        }
        if (destination.isReserved() && destination.routes.isEmpty() && destination.keptUntilNanos == Timers.NEVER) {
            departed.add(destination);
            destination.keptUntilNanos = engine.timers().nowNanos() + DEPARTED_NANOS;
        } else if (destination.isUnused() && !departed.contains(destination)) {
            destinations.remove(destination.target(), destination);
        }
    }

    private void noteReturn(Destination destination) {
        departed.remove(destination);
        destination.keptUntilNanos = Timers.NEVER;
    }

    private void releaseDeparted() {
        while (!departed.isEmpty()) {
            Destination oldest = departed.iterator().next();
            if (departed.size() <= MAX_DEPARTED
                    && oldest.keptUntilNanos > engine.timers().nowNanos()) {
                return;
            }
            departed.remove(oldest);
            oldest.origin = null;
            dropIfUnused(oldest);
        }
    }
}
