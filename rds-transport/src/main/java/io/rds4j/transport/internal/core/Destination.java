package io.rds4j.transport.internal.core;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An address that the application sends to or hears from, with the ways to reach it. */
public final class Destination {
    private final InetSocketAddress address;
    private final boolean alias;

    /** The best first. */
    final List<Route> routes = new ArrayList<>(1);

    final List<Flow> flows = new ArrayList<>(1);
    final List<Dial> dials = new ArrayList<>(0);
    final Dial.History dialHistory = new Dial.History();

    Destination(InetSocketAddress address, boolean alias) {
        this.address = address;
        this.alias = alias;
    }

    public InetSocketAddress address() {
        return address;
    }

    /** Whether we made the address up, so that dialling it would reach a stranger. */
    boolean isAlias() {
        return alias;
    }

    /** The best route for a socket that is bound to {@code boundIp}, or to every address if that is null. */
    @Nullable
    Route routeFor(@Nullable InetAddress boundIp) {
        for (Route route : routes) {
            if (route.connection().servesSocketsAt(boundIp)) {
                return route;
            }
        }
        return null;
    }

    boolean hasLiveRouteBeside(Connection connection) {
        return routes.stream()
                .map(Route::connection)
                .anyMatch(other -> other.isUp() && !other.hasSamePeerAs(connection));
    }

    /** Whether the address is, or until lately was, reached over {@code connection}. */
    public boolean involves(Connection connection) {
        return routes.stream().anyMatch(route -> route.connection() == connection)
                || flows.stream().anyMatch(flow -> flow.connection() == connection);
    }

    boolean isUnused() {
        return routes.isEmpty() && flows.isEmpty() && dials.isEmpty();
    }
}
