package io.rds4j.internal.metrics;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.rds4j.transport.internal.observe.AddressText;
import io.rds4j.transport.internal.observe.FlowSnapshot;
import io.rds4j.transport.internal.observe.FlowSnapshot.Wait;
import io.rds4j.transport.internal.observe.Monitor;
import io.rds4j.transport.internal.observe.NodeSnapshot;
import io.rds4j.transport.internal.observe.SocketSnapshot;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Keeps the meters of a node's sockets and their destinations in one registry, until the node closes. */
public final class SocketMeters implements Monitor.Subscriber {
    private static final int MAX_SOCKETS = 50;
    private static final int MAX_DESTINATIONS = 100;
    private static final String SOCKET = "socket";
    private static final String DESTINATION = "destination";
    private static final String OTHER = "other";

    private final MeterRegistry registry;
    private final Tags tags;
    private final Rows<SocketReading> sockets;
    private final Rows<DestinationReading> destinations;
    private final List<Meter> waitMeters = new ArrayList<>();
    private volatile Map<Wait, Integer> waiting = Map.of();
    private Map<Tags, DestinationReading> previous = Map.of();

    /** Only its losses matter: all that the meters have been given. */
    private DestinationReading counted = DestinationReading.NOTHING;

    /** Every meter gets {@code tags}, beside its own. */
    public SocketMeters(MeterRegistry registry, Tags tags) {
        this.registry = registry;
        this.tags = tags;
        sockets = new Rows<>(registry, MAX_SOCKETS, SocketReading.NOTHING, tags.and(SOCKET, OTHER));
        destinations = new Rows<>(
                registry, MAX_DESTINATIONS, DestinationReading.NOTHING, tags.and(SOCKET, OTHER, DESTINATION, OTHER));
        for (Wait wait : List.of(Wait.ROOM, Wait.LINK, Wait.BUFFERS)) {
            waitMeters.add(Gauge.builder("rds4j.destinations.waiting", () -> waiting.getOrDefault(wait, 0))
                    .description("How many destinations wait for this")
                    .tags(tags.and("resource", wait.name().toLowerCase(Locale.ROOT)))
                    .register(registry));
        }
    }

    @Override
    public void onSnapshot(NodeSnapshot node) {
        Map<Tags, SocketReading> bySocket = new LinkedHashMap<>();
        Map<Tags, DestinationReading> byDestination = new LinkedHashMap<>();
        Map<Wait, Integer> waits = new EnumMap<>(Wait.class);
        for (SocketSnapshot socket : node.sockets()) {
            Tags ofSocket = tags.and(SOCKET, AddressText.of(socket.address()));
            bySocket.merge(ofSocket, SocketReading.of(socket), SocketReading::plus);
            for (FlowSnapshot flow : socket.flows()) {
                Tags ofFlow = ofSocket.and(DESTINATION, AddressText.of(flow.destination()));
                byDestination.merge(ofFlow, DestinationReading.of(flow), DestinationReading::plus);
                waits.merge(flow.waitsFor(), 1, Integer::sum);
            }
        }
        Map<Tags, DestinationReading> withLosses = new HashMap<>();
        byDestination.replaceAll((ofFlow, reading) -> {
            if (reading.undelivered().isEmpty()) {
                return reading;
            }
            withLosses.put(ofFlow, reading);
            return reading.since(previous.getOrDefault(ofFlow, DestinationReading.NOTHING));
        });
        previous = withLosses;
        waiting = waits;
        // The losses of a socket that has closed, or is closing, show only in the node's totals.
        counted = withLosses.keySet().stream().map(byDestination::get).reduce(counted, DestinationReading::plus);
        DestinationReading unlisted = new DestinationReading(0, 0, 0, 0, node.undelivered()).since(counted);
        counted = counted.plus(unlisted);
        sockets.show(bySocket, SocketReading.NOTHING);
        destinations.show(byDestination, unlisted);
    }

    @Override
    public void onClosed() {
        sockets.close();
        destinations.close();
        waitMeters.forEach(registry::remove);
    }
}
