package io.rds4j.internal;

import io.rds4j.stats.internal.NodeMXBean;
import io.rds4j.transport.internal.observe.AddressText;
import io.rds4j.transport.internal.socket.Node;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;

/** A node's MXBean. No other class touches the {@code java.management} module, which may be absent. */
final class NodeBean implements NodeMXBean {
    private final Node node;

    private NodeBean(Node node) {
        this.node = node;
    }

    /** Whether someone has already paid for starting JMX. */
    static boolean isJmxRunning() {
        return !MBeanServerFactory.findMBeanServer(null).isEmpty();
    }

    static void startJmx() {
        ManagementFactory.getPlatformMBeanServer();
    }

    /** Returns what takes the bean away again. */
    static Runnable register(Node node) {
        try {
            MBeanServer server = ManagementFactory.getPlatformMBeanServer();
            ObjectName name = new ObjectName("io.rds4j:type=Node,id=" + node.id());
            server.registerMBean(new NodeBean(node), name);
            return () -> unregister(server, name);
        } catch (JMException failure) {
            throw new IllegalStateException(failure);
        }
    }

    @Override
    public Map<String, Long> getCounters() {
        return node.counters().snapshot();
    }

    @Override
    public long getSendBufferBytes() {
        return node.snapshot().sendBufferBytes();
    }

    @Override
    public long getReceiveBufferBytes() {
        return node.snapshot().receiveBufferBytes();
    }

    @Override
    public List<SocketRow> getSockets() {
        return StatsView.of(node.snapshot()).sockets().stream()
                .map(socket -> new SocketRow(
                        AddressText.of(socket.address()),
                        socket.queuedBytes(),
                        socket.pendingBytes(),
                        socket.isCongested()))
                .toList();
    }

    @Override
    public List<ConnectionRow> getConnections() {
        return StatsView.of(node.snapshot()).connections().stream()
                .map(connection -> new ConnectionRow(
                        connection.peerNode().toString(),
                        connection.localAddress().getHostAddress(),
                        connection.remoteAddress().getHostAddress(),
                        connection.destinations().stream().map(AddressText::of).toList(),
                        connection.pausedDestinations().stream()
                                .map(AddressText::of)
                                .toList(),
                        connection.isUp(),
                        connection.transport().name(),
                        connection.transportReason(),
                        connection.sendCredits(),
                        connection.sendRingUsed(),
                        connection.pendingBytes()))
                .toList();
    }

    private static void unregister(MBeanServer server, ObjectName name) {
        try {
            server.unregisterMBean(name);
        } catch (JMException ignored) {
            // Someone else has removed it.
        }
    }
}
