package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What one flow has on a connection at one moment, and would send again after a broken link.
 *
 * @param firstSequence the number of its oldest message
 */
public record QueueStatus(
        InetSocketAddress from, InetSocketAddress to, long firstSequence, int messages, int datagrams, long bytes) {

    /** One for each flow that has transmitted something which is not yet acknowledged. */
    public static List<QueueStatus> unacknowledgedOn(Connection connection) {
        Map<Flow, QueueStatus> byFlow = new LinkedHashMap<>();
        for (Message message : connection.outbound.unacknowledged()) {
            Flow flow = requireNonNull(message.flow);
            QueueStatus one = new QueueStatus(
                    flow.endpoint().address(),
                    flow.address(),
                    message.sequence,
                    1,
                    message.datagrams,
                    message.payloadBytes());
            byFlow.merge(flow, one, QueueStatus::followedBy);
        }
        return List.copyOf(byFlow.values());
    }

    private QueueStatus followedBy(QueueStatus later) {
        return new QueueStatus(
                from, to, firstSequence, messages + later.messages, datagrams + later.datagrams, bytes + later.bytes);
    }
}
