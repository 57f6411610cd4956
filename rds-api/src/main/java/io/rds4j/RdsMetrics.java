package io.rds4j;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.rds4j.internal.NodeDescription;
import io.rds4j.internal.metrics.SocketMeters;
import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.observe.NodeSnapshot;
import io.rds4j.transport.internal.observe.SocketSnapshot;
import io.rds4j.transport.internal.socket.Node;
import java.util.function.ToLongFunction;

/**
 * Shows a node in Micrometer: {@code new RdsMetrics(RdsNode.shared()).bindTo(registry)}. The counter {@code links_lost}
 * becomes {@code rds4j.links.lost}, and so on. A bounded number of sockets and destinations get meters of their own,
 * which are up to a second old. Micrometer is an optional dependency, which only this class needs.
 */
public final class RdsMetrics implements MeterBinder {
    private static final String EXPIRY = "rds4j.certificate.expiry.seconds";

    private final Node node;
    private final NodeDescription description;
    private final Tags tags;

    /** Meters without tags, for the only node in a registry. */
    public RdsMetrics(RdsNode node) {
        this(node, Tags.empty());
    }

    /** Meters with tags, which must tell the node from any other in the same registry. */
    public RdsMetrics(RdsNode node, Iterable<Tag> tags) {
        this.node = node.internal().transport();
        description = node.description();
        this.tags = Tags.of(requireNonNull(tags, "tags"));
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        // The registry refers to the node weakly, so no function may capture it.
        for (Counter counter : Counter.values()) {
            String name = "rds4j." + counter.label().replace('_', '.');
            forgetEarlierNode(registry, name);
            FunctionCounter.builder(name, node, it -> (double) it.counters().get(counter))
                    .tags(tags)
                    .register(registry);
        }
        gauge(registry, "send.buffer.bytes", NodeSnapshot::sendBufferBytes);
        gauge(registry, "receive.buffer.bytes", NodeSnapshot::receiveBufferBytes);
        gauge(registry, "sockets.open", now -> now.sockets().size());
        gauge(
                registry,
                "sockets.congested",
                now -> now.sockets().stream().filter(SocketSnapshot::congested).count());
        gauge(registry, "connections.up", now -> countConnections(now, true));
        gauge(registry, "connections.down", now -> countConnections(now, false));
        if (description.certificateExpiry() != null) {
            forgetEarlierNode(registry, EXPIRY);
            Gauge.builder(EXPIRY, description, RdsMetrics::expiryOf)
                    .description("When the certificate that new links present ends, since 1970")
                    .tags(tags)
                    .register(registry);
        }
        node.monitor().subscribe(new SocketMeters(registry, tags));
    }

    private void gauge(MeterRegistry registry, String name, ToLongFunction<NodeSnapshot> value) {
        forgetEarlierNode(registry, "rds4j." + name);
        Gauge.builder("rds4j." + name, node, it -> (double) value.applyAsLong(it.snapshot()))
                .tags(tags)
                .register(registry);
    }

    /** A closed node's totals stay until it has a successor. The registry would go on showing them. */
    private void forgetEarlierNode(MeterRegistry registry, String name) {
        registry.removeByPreFilterId(new Meter.Id(name, tags, null, null, Meter.Type.OTHER));
    }

    private static double expiryOf(NodeDescription description) {
        return (double) requireNonNull(description.certificateExpiry()).getEpochSecond();
    }

    private static long countConnections(NodeSnapshot now, boolean up) {
        return now.connections().stream()
                .filter(connection -> connection.up() == up)
                .count();
    }
}
