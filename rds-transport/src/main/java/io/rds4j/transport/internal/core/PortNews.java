package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.wire.Kind;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * The ports that the two ends of a connection watch at each other. A query has the peer say which socket has a port,
 * now and at each change, for as long as the link lasts.
 */
public final class PortNews {
    private final Engine engine;
    private final Connection connection;
    private final Map<Integer, Set<PeerWatch>> watchesByPort = new LinkedHashMap<>();
    private final Set<Integer> queriesUnsent = new LinkedHashSet<>();
    private final Set<Integer> watchedByPeer = new HashSet<>();
    private final Set<Integer> statesUnsent = new LinkedHashSet<>();

    PortNews(Engine engine, Connection connection) {
        this.engine = engine;
        this.connection = connection;
    }

    public boolean hasOutgoing() {
        return !queriesUnsent.isEmpty() || !statesUnsent.isEmpty();
    }

    /** Fills in the next query or answer, if one is waiting. */
    public boolean next(OutgoingFrame control) {
        if (!statesUnsent.isEmpty()) {
            int port = takeFirst(statesUnsent);
            Endpoint endpoint = engine.endpointAt(connection.localIp(), port);
            control.begin()
                    .kind(Kind.PORT_STATE)
                    .ports(port, 0)
                    .sourceSocketId(endpoint == null ? 0 : endpoint.socketId());
        } else if (!queriesUnsent.isEmpty()) {
            control.begin().kind(Kind.PORT_QUERY).ports(0, takeFirst(queriesUnsent));
        } else {
            return false;
        }
        return true;
    }

    public void onQuery(int port) {
        watchedByPeer.add(port);
        onPortChanged(port);
    }

    public void onState(int port, int socketId) {
        for (PeerWatch watch : watchesByPort.getOrDefault(port, Set.of())) {
            watch.onPortState(socketId);
        }
    }

    boolean hasWatches() {
        return !watchesByPort.isEmpty();
    }

    void add(PeerWatch watch, int port) {
        query(port);
        watchesByPort.computeIfAbsent(port, key -> new LinkedHashSet<>()).add(watch);
        connection.onBacklogBegun();
    }

    void remove(PeerWatch watch, int port) {
        Set<PeerWatch> watches = watchesByPort.get(port);
        if (watches != null && watches.remove(watch) && watches.isEmpty()) {
            watchesByPort.remove(port);
        }
    }

    /** A socket has been bound to a port of ours, or has closed. */
    void onPortChanged(int port) {
        if (watchedByPeer.contains(port)) {
            statesUnsent.add(port);
            connection.requestTransmit();
        }
    }

    void onLinkUp() {
        watchesByPort.forEach((port, watches) -> {
            query(port);
            watches.forEach(PeerWatch::followRoutes);
        });
    }

    void onLinkLost() {
        watchedByPeer.clear();
        statesUnsent.clear();
        watchesByPort.values().forEach(watches -> watches.forEach(PeerWatch::onLinkDown));
    }

    private void query(int port) {
        if (connection.profile().takesPieces()) {
            queriesUnsent.add(port);
            connection.requestTransmit();
        }
    }

    private static int takeFirst(Set<Integer> ports) {
        Iterator<Integer> first = ports.iterator();
        int port = first.next();
        first.remove();
        return port;
    }
}
