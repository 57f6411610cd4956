package io.rds4j.internal.metrics;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.rds4j.transport.internal.observe.SocketSnapshot;
import java.util.List;
import java.util.function.Supplier;

/** The figures of one socket, or the sums of several. */
record SocketReading(long backlogBytes, long unreadBytes, int congested) implements Rows.Reading<SocketReading> {
    static final SocketReading NOTHING = new SocketReading(0, 0, 0);

    static SocketReading of(SocketSnapshot socket) {
        return new SocketReading(socket.pendingBytes(), socket.queuedBytes(), socket.congested() ? 1 : 0);
    }

    @Override
    public SocketReading plus(SocketReading other) {
        return new SocketReading(
                backlogBytes + other.backlogBytes, unreadBytes + other.unreadBytes, congested + other.congested);
    }

    @Override
    public boolean isTroubled() {
        return congested > 0;
    }

    @Override
    public List<Meter> register(MeterRegistry registry, Tags tags, Supplier<SocketReading> current) {
        return List.of(
                Gauge.builder("rds4j.socket.backlog.bytes", () -> current.get().backlogBytes)
                        .description("What it has sent and its destinations have not acknowledged")
                        .tags(tags)
                        .register(registry),
                Gauge.builder("rds4j.socket.unread.bytes", () -> current.get().unreadBytes)
                        .description("The memory of the datagrams that it has not read")
                        .tags(tags)
                        .register(registry),
                Gauge.builder("rds4j.socket.congested", () -> current.get().congested)
                        .description("1 while it has paused its senders")
                        .tags(tags)
                        .register(registry));
    }
}
