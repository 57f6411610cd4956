package io.rds4j.transport.internal.core;

import io.rds4j.stats.internal.Counter;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Which connection each address is reached over, and under which address each sender is shown. */
public final class Routes {
    /** Past this, senders are still heard, but a reply has to dial. It bounds what peers can make us remember. */
    private static final int MAX_DESTINATIONS = 65_536;

    private static final int MAX_ROUTES_PER_CONNECTION = MAX_DESTINATIONS / 4;
    private static final int HIGHEST_PORT = 65_535;

    private final Engine engine;
    private final Map<InetSocketAddress, Destination> destinations = new HashMap<>();
    private int lastAliasPort = 1;

    Routes(Engine engine) {
        this.engine = engine;
    }

    Flow openFlow(Endpoint endpoint, InetSocketAddress to) {
        Destination destination = destinationAt(to);
        Flow flow = new Flow(engine, endpoint, destination);
        destination.flows.add(flow);
        flow.followRoutes();
        return flow;
    }

    void detach(Flow flow, Destination destination) {
        destination.flows.remove(flow);
        dropIfUnused(destination);
    }

    /** Starts a dial, unless the same one is under way or the address is made up. */
    public boolean dial(Destination destination, @Nullable InetAddress boundIp) {
        if (destination.isAlias() || destination.dials.stream().anyMatch(d -> Objects.equals(d.boundIp(), boundIp))) {
            return false;
        }
        Dial dial = new Dial(this, destination, boundIp);
        destination.dials.add(dial);
        engine.counters().increment(Counter.DIALS);
        engine.host().dial(dial);
        return true;
    }

    void onDialEnded(Dial dial, Destination destination, Dial.Outcome outcome) {
        destination.dials.remove(dial);
        if (!outcome.isAnswer()) {
            engine.counters().increment(Counter.DIALS_FAILED);
        }
        for (Flow flow : List.copyOf(destination.flows)) {
            if (Objects.equals(flow.endpoint().boundIp(), dial.boundIp())) {
                flow.onDialEnded(outcome);
            }
        }
        dropIfUnused(destination);
    }

    void onAnswered(Destination destination, Connection connection, int port) {
        Route route = null;
        for (Route old : List.copyOf(destination.routes)) {
            if (old.connection() == connection && old.port() == port) {
                route = old;
            } else if (old.connection() == connection) {
                unlink(old);
            }
        }
        if (route == null) {
            route = new Route(destination, connection, port);
        }
        route.called = true;
        connection.addRoute(route);
        takeOver(route);
    }

    /** The address to show for a message from {@code port}. Replies to it will go back the same way. */
    InetSocketAddress sourceOf(Connection connection, int port) throws ProtocolException {
        Route route = connection.routeFrom(port);
        if (route != null && (route.called || !shouldTakeOver(route))) {
            return route.destination().address();
        }
        InetSocketAddress address =
                route != null ? route.destination().address() : new InetSocketAddress(connection.remoteIp(), port);
        if (route == null
                && (destinations.size() >= MAX_DESTINATIONS
                        || connection.routes().size() >= MAX_ROUTES_PER_CONNECTION)) {
            return address;
        }
        Destination destination = destinationAt(address);
        if (destination.isAlias() || destination.hasLiveRouteBeside(connection)) {
            if (route != null) {
                remove(route);
                route = null;
            }
            destination = newAlias(connection.remoteIp());
        }
        if (route == null) {
            route = new Route(destination, connection, port);
            destination.routes.add(route);
            connection.addRoute(route);
        }
        if (destination.routes.size() == 1 || shouldTakeOver(route)) {
            takeOver(route);
        } else {
            notifyFlows(destination); // A socket on another local address may have had no route.
        }
        return destination.address();
    }

    void remove(Route route) {
        unlink(route);
        notifyFlows(route.destination());
        dropIfUnused(route.destination());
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

    /** Makes {@code route} the best of its address, and ends the claims of other nodes that have no link. */
    private void takeOver(Route route) {
        Destination destination = route.destination();

        boolean ousted = false;
        for (Route other : List.copyOf(destination.routes)) {
            if (isLostStranger(other.connection(), route)) {
                unlink(other);
                ousted = true;
            }
        }
        destination.routes.remove(route);
        destination.routes.add(0, route);
        for (Flow flow : List.copyOf(destination.flows)) {
            if (isLostStranger(flow.connection(), route)) {
                flow.onPeerLost("another node has taken over the address");
            }
        }
        if (ousted) {
            engine.counters().increment(Counter.PEER_RESTARTS);
            engine.host()
                    .log(
                            Level.INFO,
                            "Peer " + destination.address() + " has restarted: it is now node "
                                    + route.connection().peer().node());
        }
        notifyFlows(destination);
    }

    private static boolean isLostStranger(@Nullable Connection connection, Route newcomer) {
        return connection != null && !connection.isUp() && !connection.hasSamePeerAs(newcomer.connection());
    }

    /** Counts down from the top, where Linux hands out no ports of its own accord. */
    private Destination newAlias(InetAddress ip) throws ProtocolException {
        for (int tried = 0; tried < HIGHEST_PORT; tried++) {
            lastAliasPort = lastAliasPort == 1 ? HIGHEST_PORT : lastAliasPort - 1;
            Destination alias = new Destination(new InetSocketAddress(ip, lastAliasPort), true);
            if (destinations.putIfAbsent(alias.address(), alias) == null) {
                return alias;
            }
        }
        throw new ProtocolException("every port of " + ip.getHostAddress() + " stands for another sender already");
    }

    private Destination destinationAt(InetSocketAddress address) {
        return destinations.computeIfAbsent(address, key -> new Destination(key, false));
    }

    private static void unlink(Route route) {
        route.destination().routes.remove(route);
        route.connection().removeRoute(route);
    }

    private static void notifyFlows(Destination destination) {
        List.copyOf(destination.flows).forEach(Flow::followRoutes);
    }

    private void dropIfUnused(Destination destination) {
        if (destination.isUnused()) {
            destinations.remove(destination.address(), destination);
        }
    }
}
