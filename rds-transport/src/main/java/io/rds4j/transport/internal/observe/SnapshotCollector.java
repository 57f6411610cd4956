package io.rds4j.transport.internal.observe;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.core.Intake;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.observe.ConnectionSnapshot.Unacknowledged;
import io.rds4j.transport.internal.runtime.EngineRunner;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;

/** Copies the engine's state into a {@link NodeSnapshot}. No other class of this package reads the core. */
final class SnapshotCollector {
    /** The engine is let go after this many rows, so that a large node's traffic is not held up. */
    private static final int ROWS_PER_SLICE = 16;

    /** One of these moves when a row changes. The probes of an idle link move none. */
    private static final Counter[] SIGNS_OF_CHANGE = {
        Counter.MESSAGES_SENT,
        Counter.MESSAGES_RECEIVED,
        Counter.DATAGRAMS_ACKNOWLEDGED,
        Counter.DATAGRAMS_UNDELIVERED,
        Counter.PORTS_PAUSED,
        Counter.CONGESTION_MAPS_SENT,
        Counter.CONGESTION_MAPS_RECEIVED,
        Counter.DIALS,
        Counter.CONNECTIONS_OPENED,
        Counter.CONNECTIONS_CLOSED,
        Counter.LINKS_OPENED,
        Counter.LINKS_LOST
    };

    private static final Link.Usage NO_LINK = new Link.Usage(0, 0, 0);

    private final Engine engine;
    private final EngineRunner runner;
    private final String name;

    SnapshotCollector(Engine engine, EngineRunner runner, String name) {
        this.engine = engine;
        this.runner = runner;
        this.name = name;
    }

    /** To be called without the engine's lock. */
    NodeSnapshot collect() {
        return new NodeSnapshot(
                engine.nodeId(),
                name,
                runner.call(engine.counters()::snapshot),
                runner.call(() -> engine.undelivered().toMap()),
                engine.sendBudget().usedBytes(),
                engine.receiveBudget().usedBytes(),
                engine.limits().bufferBytes(),
                runner.call(engine::endpoints).stream().map(this::collect).toList(),
                inSlices(engine::connections, SnapshotCollector::of));
    }

    /** Differs from the last if a snapshot would. Its cost grows with the sockets, and not with the peers. */
    long fingerprint() {
        // A backlog grows and ages without moving any counter.
        long hash = engine.sendBudget().usedBytes() > 0
                ? runner.nowNanos()
                : engine.receiveBudget().usedBytes();
        for (Counter counter : SIGNS_OF_CHANGE) {
            hash = 1_000_003 * hash + engine.counters().get(counter);
        }
        return 1_000_003 * hash
                + inSlices(engine::endpoints, SnapshotCollector::fingerprintOf).hashCode();
    }

    private static int fingerprintOf(Endpoint endpoint) {
        Intake intake = endpoint.intake();
        return Objects.hash(
                endpoint.address(),
                endpoint.sendLimitBytes(),
                endpoint.flows().size(),
                intake.onlySource(),
                intake.limitBytes());
    }

    private SocketSnapshot collect(Endpoint endpoint) {
        List<FlowSnapshot> flows = inSlices(() -> List.copyOf(endpoint.flows()), SnapshotCollector::of);
        Intake intake = endpoint.intake();
        return runner.call(() -> new SocketSnapshot(
                endpoint.address(),
                intake.onlySource(),
                endpoint.sendLimitBytes(),
                intake.limitBytes(),
                intake.queue().unreadMessages(),
                intake.queuedBytes(),
                intake.isCongested(),
                flows));
    }

    private <T, R> List<R> inSlices(Supplier<List<T>> copyOfAll, Function<T, R> toRow) {
        List<T> all = runner.call(copyOfAll);
        List<R> rows = new ArrayList<>(all.size());
        for (int start = 0; start < all.size(); start += ROWS_PER_SLICE) {
            List<T> slice = all.subList(start, Math.min(start + ROWS_PER_SLICE, all.size()));
            rows.addAll(runner.call(() -> slice.stream().map(toRow).toList()));
        }
        return List.copyOf(rows);
    }

    private static FlowSnapshot of(Flow flow) {
        return new FlowSnapshot(
                flow.address(),
                flow.backlog().pendingBytes(),
                flow.backlogAgeNanos(),
                flow.isPaused(),
                FlowSnapshot.Wait.valueOf(flow.waitsFor().name()),
                flow.roundTripNanos(),
                flow.undelivered().toMap(),
                flow.describeHoldUp());
    }

    private static ConnectionSnapshot of(Connection connection) {
        Link.Usage link = connection.isUp() ? connection.link().usage() : NO_LINK;
        return new ConnectionSnapshot(
                connection.peer().node(),
                connection.localIp(),
                connection.remoteIp(),
                connection.routes().stream()
                        .map(route -> route.destination().address())
                        .distinct()
                        .toList(),
                connection.flows().stream()
                        .filter(Flow::isPaused)
                        .map(Flow::address)
                        .distinct()
                        .toList(),
                connection.isUp(),
                connection.transport().name(),
                connection.transportReason(),
                link.sendCredits(),
                link.slotsInUse(),
                link.slots(),
                connection.outbound.nextSequence(),
                connection.ack() + 1,
                connection.flows().stream()
                        .mapToLong(flow -> flow.backlog().pendingBytes())
                        .sum(),
                unacknowledgedOn(connection));
    }

    private static List<Unacknowledged> unacknowledgedOn(Connection connection) {
        Map<Flow, Unacknowledged> byFlow = new LinkedHashMap<>();
        connection.outbound.visitUnacknowledged((flow, piece) -> byFlow.merge(
                flow,
                new Unacknowledged(
                        flow.endpoint().address(),
                        flow.address(),
                        piece.sequence(),
                        1,
                        piece.datagrams(),
                        piece.payloadBytes()),
                Unacknowledged::followedBy));
        return List.copyOf(byFlow.values());
    }
}
