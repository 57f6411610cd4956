package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.MICROS;
import static io.rds4j.transport.internal.sim.Clock.MILLIS;

import io.rds4j.transport.internal.core.Dial;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;

/** Who listens where, and the TCP connections between them. */
final class Network {
    static final long UNLIMITED = Long.MAX_VALUE;

    private final World world;
    private final Map<InetSocketAddress, SimNode> listeners = new HashMap<>();
    private final List<SimStream> streams = new ArrayList<>();
    private final Map<Set<Machine>, Long> partitionedUntilNanos = new HashMap<>();
    private final Map<InetAddress, Long> extraLatencyNanos = new HashMap<>();
    private final Map<Machine, Long> bytesPerSecond = new HashMap<>();
    private long carriedBytes;
    private Consumer<SimStream> onConnected = stream -> {};

    Network(World world) {
        this.world = world;
    }

    boolean isFree(Machine machine, InetSocketAddress address) {
        return addressesOf(machine, address).stream().noneMatch(listeners::containsKey);
    }

    void listen(SimNode node, InetSocketAddress address) {
        addressesOf(node.machine(), address).forEach(each -> listeners.put(each, node));
    }

    void stopListening(SimNode node, InetSocketAddress address) {
        addressesOf(node.machine(), address).forEach(listeners::remove);
    }

    /** The addresses that a socket bound to {@code address} answers at. */
    static List<InetSocketAddress> addressesOf(Machine machine, InetSocketAddress address) {
        return address.getAddress().isAnyLocalAddress()
                ? machine.ips().stream()
                        .map(ip -> new InetSocketAddress(ip, address.getPort()))
                        .toList()
                : List.of(address);
    }

    /** Sends a SYN. The stream hears of a connection, of a refusal, or of nothing. */
    SimStream connect(SimNode from, Dial dial) {
        long latencyNanos = (world.isOrdinary() ? 100 * MICROS : world.dice().spread(5 * MICROS, 5 * MILLIS))
                + extraLatencyNanos.getOrDefault(dial.address().getAddress(), 0L);
        SimStream dialled = new SimStream(world, from, latencyNanos);
        world.clock().after(latencyNanos, () -> {
            SimNode to = listeners.get(dial.address());
            if (to != null && !to.machine().behindNat()) {
                world.clock().at(openAtNanos(from.machine(), to.machine()), () -> accept(dialled, dial));
            } else if (!dial.address().getAddress().equals(Machine.NAT_IP)) {
                dialled.refuse();
            }
        });
        return dialled;
    }

    /** Makes connections that are dialled to {@code ip} slower, in each direction. */
    void slowDown(InetAddress ip, long nanos) {
        extraLatencyNanos.put(ip, nanos);
    }

    /** Limits each connection of a machine, in each direction. */
    void throttle(Machine machine, long limitBytesPerSecond) {
        bytesPerSecond.put(machine, limitBytesPerSecond);
    }

    long bytesPerSecond(Machine one, Machine other) {
        return bytesPerSecond.isEmpty()
                ? UNLIMITED
                : Math.min(bytesPerSecond.getOrDefault(one, UNLIMITED), bytesPerSecond.getOrDefault(other, UNLIMITED));
    }

    void countBytes(int bytes) {
        carriedBytes += bytes;
    }

    /** All that has been written to any connection. */
    long carriedBytes() {
        return carriedBytes;
    }

    /** Holds up everything between two machines, as a lossy path does to TCP. */
    void partition(Machine one, Machine other, long nanos) {
        partitionedUntilNanos.merge(pair(one, other), world.clock().nowNanos() + nanos, Math::max);
    }

    /** When the path between two machines next carries anything. */
    long openAtNanos(Machine one, Machine other) {
        long nowNanos = world.clock().nowNanos();
        return partitionedUntilNanos.isEmpty()
                ? nowNanos
                : Math.max(nowNanos, partitionedUntilNanos.getOrDefault(pair(one, other), 0L));
    }

    /** The ends that their nodes have not closed. */
    List<SimStream> openStreams() {
        streams.removeIf(SimStream::isClosed);
        return List.copyOf(streams);
    }

    /** Has {@code action} see both ends of each new connection, before any byte has crossed. */
    void onConnected(Consumer<SimStream> action) {
        onConnected = action;
    }

    private void accept(SimStream dialled, Dial dial) {
        SimNode from = dialled.node();
        SimNode to = listeners.get(dial.address());
        if (to == null || dialled.isClosed()) {
            dialled.refuse();
            return;
        }
        InetAddress fromIp =
                Objects.requireNonNullElse(dial.boundIp(), from.machine().ips().get(0));
        InetAddress shownIp = from.machine().behindNat() ? Machine.NAT_IP : fromIp;
        SimStream accepted = new SimStream(world, to, dialled.latencyNanos());
        dialled.connect(accepted, new InetSocketAddress(fromIp, 0), dial.address());
        accepted.connect(dialled, dial.address(), new InetSocketAddress(shownIp, 0));
        for (SimStream end : List.of(dialled, accepted)) {
            streams.add(end);
            onConnected.accept(end);
        }
        to.accept(accepted);
    }

    private static Set<Machine> pair(Machine one, Machine other) {
        return one.equals(other) ? Set.of(one) : Set.of(one, other);
    }
}
