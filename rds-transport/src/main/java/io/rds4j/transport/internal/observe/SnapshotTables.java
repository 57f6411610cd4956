package io.rds4j.transport.internal.observe;

import static io.rds4j.transport.internal.observe.AddressText.hostOf;

import io.rds4j.stats.internal.Table;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** A snapshot as the tables that {@code rds info} shows. Scripts rely on the column names: add, never rename. */
final class SnapshotTables {
    private final Table node = table(Table.NODE, "Id SendBuffers ReceiveBuffers BufferLimit Name CertExpires");
    private final Table settings = table(Table.SETTINGS, "Name Value Source");
    private final Table sockets =
            table(Table.SOCKETS, "BoundAddr BPort ConnAddr CPort SndBuf RcvBuf Backlog Queued Congested");
    private final Table connections = table(
            Table.CONNECTIONS,
            "LocalAddr RemoteAddr Ports NextTX NextRX Flgs Transport Credits RingUsed RingSize Backlog PausedBy Why");
    private final Table receiveQueues = table(Table.RECEIVE_QUEUES, "LocalAddr LPort Messages Bytes Congested");
    private final Table sendQueues = table(Table.SEND_QUEUES, "LocalAddr LPort RemoteAddr RPort Bytes Why");
    private final Table retransmitQueues =
            table(Table.RETRANSMIT_QUEUES, "LocalAddr LPort RemoteAddr RPort Seq Messages Datagrams Bytes");
    private final Table destinations =
            table(Table.DESTINATIONS, "LocalAddr LPort RemoteAddr RPort Backlog AgeMs WaitsFor RttUs Undelivered");

    private SnapshotTables() {}

    static List<Table> of(NodeSnapshot node, Configuration configuration) {
        SnapshotTables tables = new SnapshotTables();
        add(
                tables.node,
                node.id().toString(),
                node.sendBufferBytes(),
                node.receiveBufferBytes(),
                node.bufferLimitBytes(),
                node.name(),
                Objects.toString(configuration.certificateExpiry(), ""));
        configuration.settings().forEach(each -> add(tables.settings, each.name(), each.value(), each.source()));
        node.sockets().forEach(tables::addSocket);
        node.connections().forEach(tables::addConnection);
        // Those that wait come first, since a full file leaves out the last rows.
        tables.addDestinations(node, true);
        tables.addDestinations(node, false);
        return List.of(
                tables.node,
                tables.settings,
                tables.sockets,
                tables.connections,
                tables.receiveQueues,
                tables.sendQueues,
                tables.retransmitQueues,
                tables.destinations);
    }

    private void addSocket(SocketSnapshot socket) {
        String ip = hostOf(socket.address());
        int port = socket.address().getPort();
        InetSocketAddress peer = socket.connectedTo();
        add(
                sockets,
                ip,
                port,
                peer == null ? "" : hostOf(peer),
                peer == null ? 0 : peer.getPort(),
                socket.sendLimitBytes(),
                socket.receiveLimitBytes(),
                socket.pendingBytes(),
                socket.queuedBytes(),
                socket.congested());
        if (socket.queuedBytes() > 0) {
            add(receiveQueues, ip, port, socket.queuedMessages(), socket.queuedBytes(), socket.congested());
        }
        for (FlowSnapshot flow : socket.flows()) {
            if (flow.pendingBytes() > 0) {
                InetSocketAddress to = flow.destination();
                add(sendQueues, ip, port, hostOf(to), to.getPort(), flow.pendingBytes(), flow.holdUp());
            }
        }
    }

    private void addDestinations(NodeSnapshot snapshot, boolean waiting) {
        for (SocketSnapshot socket : snapshot.sockets()) {
            for (FlowSnapshot flow : socket.flows()) {
                if ((flow.waitsFor() != FlowSnapshot.Wait.NOTHING) == waiting) {
                    add(
                            destinations,
                            hostOf(socket.address()),
                            socket.address().getPort(),
                            hostOf(flow.destination()),
                            flow.destination().getPort(),
                            flow.pendingBytes(),
                            TimeUnit.NANOSECONDS.toMillis(flow.backlogAgeNanos()),
                            waiting ? flow.waitsFor().name().toLowerCase(Locale.ROOT) : "",
                            TimeUnit.NANOSECONDS.toMicros(flow.roundTripNanos()),
                            flow.undelivered().entrySet().stream()
                                    .map(each -> each.getKey() + "=" + each.getValue())
                                    .collect(Collectors.joining(",")));
                }
            }
        }
    }

    private void addConnection(ConnectionSnapshot connection) {
        add(
                connections,
                connection.localIp().getHostAddress(),
                connection.remoteIp().getHostAddress(),
                portsOf(connection.destinations()),
                connection.nextSendSequence(),
                connection.nextReceiveSequence(),
                (connection.unacknowledged().isEmpty() ? "-" : "s") + (connection.up() ? "-C" : "c-"),
                connection.transport().equals("AUTO") ? "" : connection.transport(),
                connection.sendCredits(),
                connection.slotsInUse(),
                connection.slots(),
                connection.pendingBytes(),
                portsOf(connection.pausedDestinations()),
                connection.transportReason());
        for (ConnectionSnapshot.Unacknowledged queue : connection.unacknowledged()) {
            add(
                    retransmitQueues,
                    hostOf(queue.from()),
                    queue.from().getPort(),
                    hostOf(queue.to()),
                    queue.to().getPort(),
                    queue.firstSequence(),
                    queue.messages(),
                    queue.datagrams(),
                    queue.bytes());
        }
    }

    private static Table table(String name, String columns) {
        return new Table(name, List.of(columns.split(" ", -1)), new ArrayList<>());
    }

    private static void add(Table table, Object... cells) {
        table.rows().add(List.of(cells));
    }

    private static String portsOf(List<InetSocketAddress> addresses) {
        return addresses.stream()
                .map(address -> String.valueOf(address.getPort()))
                .collect(Collectors.joining(","));
    }
}
