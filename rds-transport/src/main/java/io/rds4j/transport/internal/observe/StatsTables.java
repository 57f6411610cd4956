package io.rds4j.transport.internal.observe;

import io.rds4j.stats.internal.Table;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.ConnectionStatus;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.QueueStatus;
import io.rds4j.transport.internal.core.ReceiveQueue;
import io.rds4j.transport.internal.runtime.EngineRunner;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** One collection of the tables that {@code rds info} shows. Scripts rely on the column names: add, never rename. */
final class StatsTables {
    /** The turn is given up after this many sockets or connections, so that a large node's traffic is not held up. */
    private static final int ROWS_PER_TURN = 16;

    private final Table node = table(Table.NODE, "Id SendBuffers ReceiveBuffers BufferLimit");
    private final Table sockets =
            table(Table.SOCKETS, "BoundAddr BPort ConnAddr CPort SndBuf RcvBuf Backlog Queued Congested");
    private final Table connections = table(
            Table.CONNECTIONS,
            "LocalAddr RemoteAddr Ports NextTX NextRX Flgs Transport Credits RingUsed RingSize Backlog PausedBy Why");
    private final Table receiveQueues = table(Table.RECEIVE_QUEUES, "LocalAddr LPort Messages Bytes Congested");
    private final Table sendQueues = table(Table.SEND_QUEUES, "LocalAddr LPort RemoteAddr RPort Bytes Why");
    private final Table retransmitQueues =
            table(Table.RETRANSMIT_QUEUES, "LocalAddr LPort RemoteAddr RPort Seq Messages Datagrams Bytes");

    private StatsTables() {}

    /** To be called without the turn. */
    static List<Table> collect(Engine engine, EngineRunner loop) {
        StatsTables tables = new StatsTables();
        add(
                tables.node,
                engine.nodeId().toString(),
                engine.sendBudget().usedBytes(),
                engine.receiveBudget().usedBytes(),
                engine.limits().bufferBytes());
        visit(loop, loop.call(engine::endpoints), tables::addSocket);
        visit(loop, loop.call(engine::connections), tables::addConnection);
        return List.of(
                tables.node,
                tables.sockets,
                tables.connections,
                tables.receiveQueues,
                tables.sendQueues,
                tables.retransmitQueues);
    }

    private static <T> void visit(EngineRunner loop, List<T> all, Consumer<T> visitor) {
        for (int start = 0; start < all.size(); start += ROWS_PER_TURN) {
            List<T> some = all.subList(start, Math.min(start + ROWS_PER_TURN, all.size()));
            loop.run(() -> some.forEach(visitor));
        }
    }

    private void addSocket(Endpoint endpoint) {
        String ip = ipOf(endpoint.address());
        int port = endpoint.address().getPort();
        long backlogBytes = 0;
        for (Flow flow : endpoint.flows()) {
            long bytes = flow.backlog().pendingBytes();
            if (bytes > 0) {
                backlogBytes += bytes;
                InetSocketAddress to = flow.address();
                add(sendQueues, ip, port, ipOf(to), to.getPort(), bytes, flow.describeHoldUp());
            }
        }
        ReceiveQueue inbox = endpoint.inbox();
        InetSocketAddress peer = inbox.onlySource();
        add(
                sockets,
                ip,
                port,
                peer == null ? "" : ipOf(peer),
                peer == null ? 0 : peer.getPort(),
                endpoint.sendLimitBytes(),
                inbox.limitBytes(),
                backlogBytes,
                inbox.queuedBytes(),
                inbox.isCongested());
        if (inbox.queuedBytes() > 0) {
            add(receiveQueues, ip, port, inbox.queuedMessages(), inbox.queuedBytes(), inbox.isCongested());
        }
    }

    private void addConnection(Connection connection) {
        ConnectionStatus status = connection.status();
        Link.Usage link = status.link();
        add(
                connections,
                status.localIp().getHostAddress(),
                status.remoteIp().getHostAddress(),
                portsOf(status.addresses()),
                status.nextSendSequence(),
                status.nextReceiveSequence(),
                (status.unacknowledgedMessages() > 0 ? "s" : "-") + (link == null ? "c-" : "-C"),
                status.transport(),
                link == null ? 0 : link.sendCredits(),
                link == null ? 0 : link.slotsInUse(),
                link == null ? 0 : link.slots(),
                status.pendingBytes(),
                portsOf(status.paused()),
                status.transportReason());
        for (QueueStatus queue : QueueStatus.unacknowledgedOn(connection)) {
            add(
                    retransmitQueues,
                    ipOf(queue.from()),
                    queue.from().getPort(),
                    ipOf(queue.to()),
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

    private static String ipOf(InetSocketAddress address) {
        return address.getAddress().getHostAddress();
    }

    private static String portsOf(List<InetSocketAddress> addresses) {
        return addresses.stream()
                .map(address -> String.valueOf(address.getPort()))
                .collect(Collectors.joining(","));
    }
}
