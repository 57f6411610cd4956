package io.rds4j.internal;

import io.rds4j.ConnectionStats;
import io.rds4j.NodeStats;
import io.rds4j.SocketStats;
import io.rds4j.Transport;
import io.rds4j.transport.internal.core.ConnectionStatus;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.socket.Node;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Copies the engine's state into the API's statistics. */
public final class Snapshots {
    private Snapshots() {}

    public static NodeStats of(Node node) {
        Engine engine = node.engine();
        return node.loop()
                .call(() -> new OfNode(
                        engine.nodeId(),
                        engine.counters().snapshot(),
                        engine.sendBudget().usedBytes(),
                        engine.receiveBudget().usedBytes(),
                        engine.endpoints().stream().map(Snapshots::of).toList(),
                        engine.connections().stream()
                                .map(connection -> of(connection.status()))
                                .toList()));
    }

    private static SocketStats of(Endpoint endpoint) {
        return new OfSocket(
                endpoint.address(),
                endpoint.inbox().queuedBytes(),
                endpoint.flows().stream()
                        .mapToLong(flow -> flow.backlog().pendingBytes())
                        .sum(),
                endpoint.inbox().isCongested());
    }

    private static ConnectionStats of(ConnectionStatus status) {
        Link.Usage link = status.link();
        return new OfConnection(
                status.peer().node(),
                status.localIp(),
                status.remoteIp(),
                status.addresses(),
                status.paused(),
                link != null,
                status.transport().isEmpty() ? Transport.AUTO : Transport.valueOf(status.transport()),
                status.transportReason(),
                link == null ? 0 : link.sendCredits(),
                link == null ? 0 : link.slotsInUse(),
                status.pendingBytes());
    }

    private record OfNode(
            UUID nodeId,
            Map<String, Long> counters,
            long sendBufferBytes,
            long receiveBufferBytes,
            List<SocketStats> sockets,
            List<ConnectionStats> connections)
            implements NodeStats {
        @Override
        public long counter(String name) {
            Long value = counters.get(name);
            if (value == null) {
                throw new IllegalArgumentException("There is no counter " + name + ". There are: " + counters.keySet());
            }
            return value;
        }
    }

    private record OfSocket(InetSocketAddress address, long queuedBytes, long pendingBytes, boolean isCongested)
            implements SocketStats {}

    private record OfConnection(
            UUID peerNode,
            InetAddress localAddress,
            InetAddress remoteAddress,
            List<InetSocketAddress> destinations,
            List<InetSocketAddress> pausedDestinations,
            boolean isUp,
            Transport transport,
            String transportReason,
            int sendCredits,
            int sendRingUsed,
            long pendingBytes)
            implements ConnectionStats {}
}
