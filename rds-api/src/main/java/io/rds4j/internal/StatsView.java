package io.rds4j.internal;

import io.rds4j.ConnectionStats;
import io.rds4j.NodeStats;
import io.rds4j.SocketStats;
import io.rds4j.Transport;
import io.rds4j.transport.internal.observe.ConnectionSnapshot;
import io.rds4j.transport.internal.observe.NodeSnapshot;
import io.rds4j.transport.internal.observe.SocketSnapshot;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** A snapshot as the API's statistics. Records, so that they print and compare by what the API shows. */
public record StatsView(
        UUID nodeId,
        String name,
        Map<String, Long> counters,
        long sendBufferBytes,
        long receiveBufferBytes,
        List<SocketStats> sockets,
        List<ConnectionStats> connections)
        implements NodeStats {

    public static NodeStats of(NodeSnapshot node) {
        return new StatsView(
                node.id(),
                node.name(),
                node.counters(),
                node.sendBufferBytes(),
                node.receiveBufferBytes(),
                node.sockets().stream().map(StatsView::of).toList(),
                node.connections().stream().map(StatsView::of).toList());
    }

    @Override
    public long counter(String name) {
        Long value = counters.get(name);
        if (value == null) {
            throw new IllegalArgumentException("There is no counter " + name + ". There are: " + counters.keySet());
        }
        return value;
    }

    private static SocketStats of(SocketSnapshot socket) {
        return new OfSocket(socket.address(), socket.queuedBytes(), socket.pendingBytes(), socket.congested());
    }

    private static ConnectionStats of(ConnectionSnapshot connection) {
        return new OfConnection(
                connection.peerNode(),
                connection.localIp(),
                connection.remoteIp(),
                connection.destinations(),
                connection.pausedDestinations(),
                connection.up(),
                Transport.valueOf(connection.transport()),
                connection.transportReason(),
                connection.sendCredits(),
                connection.slotsInUse(),
                connection.pendingBytes());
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
