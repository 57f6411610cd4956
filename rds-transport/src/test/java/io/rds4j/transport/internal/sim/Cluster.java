package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.MICROS;
import static io.rds4j.transport.internal.sim.Clock.MILLIS;
import static io.rds4j.transport.internal.sim.Clock.SECONDS;

import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Limits;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/** Lays out machines, nodes and sockets, and in all but the calmest weather closes and replaces them. */
final class Cluster implements Actor {
    /** So few that sockets keep meeting each other's addresses. */
    static final int PORTS = 3;

    /** A limit that a node is likely to reach. */
    static final int FEW_CONNECTIONS = 2;

    private static final int KIB = 1024;
    private static final long LINGER_NANOS = 2 * SECONDS;
    private static final long LAST_MOMENT_NANOS = 200 * MILLIS;

    private final World world;
    private final Dice dice;
    private final Weather weather;
    private final List<Machine> machines = new ArrayList<>();
    private final long timeoutNanos;
    private final int rarity;

    Cluster(World world, Weather weather) {
        this.world = world;
        this.weather = weather;
        dice = world.dice();
        timeoutNanos = (weather == Weather.SHORT_OF_HEAP ? 3 : dice.oneOf(1, 3, 3, 10)) * SECONDS;
        rarity = dice.oneOf(4, 10, 30);
        for (int i = dice.between(1, 3); i > 0; i--) {
            machines.add(Machine.reachable(i));
        }
        for (int i = dice.oneOf(0, 0, 1, 2); i > 0; i--) {
            machines.add(Machine.behindNat(i));
        }
        if (dice.oneIn(6)) {
            world.note("slow link", machines.get(0));
            world.network().throttle(machines.get(0), dice.spread(10_000_000, 100_000_000));
        }
        machines.forEach(this::startNode);
        if (machines.size() == 1 || dice.oneIn(3)) {
            startNode(machines.get(0));
        }
    }

    List<Machine> machines() {
        return machines;
    }

    long deliveryTimeoutNanos() {
        return timeoutNanos;
    }

    boolean mayLackConnections() {
        return world.runningNodes().stream()
                .anyMatch(node -> node.engine().limits().maxConnections() == FEW_CONNECTIONS);
    }

    @Override
    public void act() {
        if (weather.losesNothing() || !dice.oneIn(rarity)) {
            return;
        }
        switch (dice.between(0, 5)) {
            case 0, 1 -> dice.withOneOf(world.openSockets(), this::close);
            case 2, 3 -> dice.withOneOf(world.runningNodes(), node -> bind(node, dice.between(1, PORTS)));
            case 4 -> dice.withOneOf(world.openSockets(), this::drain);
            default -> dice.withOneOf(world.runningNodes(), this::shutDown);
        }
    }

    /** Starts a node in place of one that is ending, at once or after a while. */
    void replace(SimNode node) {
        world.clock().after(dice.spread(MICROS, 2 * timeoutNanos), () -> startNode(node.machine()));
    }

    private void startNode(Machine machine) {
        int bufferBytes = dice.oneOf(256, 1024, 4096, 4096) * KIB;
        int maxDatagramBytes = Math.min(bufferBytes / 4, dice.oneOf(16, 64, 256, 1024, 1024) * KIB);
        int maxConnections = weather == Weather.STORMY && dice.oneIn(30) ? FEW_CONNECTIONS : 1000;
        SimNode node = world.start(
                machine,
                new Limits(
                        timeoutNanos,
                        timeoutNanos / 3,
                        timeoutNanos / 3,
                        bufferBytes,
                        maxDatagramBytes,
                        maxConnections,
                        true));
        for (int i = dice.between(1, PORTS); i > 0; i--) {
            bind(node, dice.between(1, PORTS));
        }
    }

    private void bind(SimNode node, int port) {
        InetAddress ip = dice.oneIn(5) ? dice.pick(node.machine().ips()) : Machine.ANY_IP;
        InetSocketAddress address = new InetSocketAddress(ip, port);
        if (node.isRunning() && world.network().isFree(node.machine(), address)) {
            Endpoint endpoint = node.bind(address).endpoint();
            endpoint.setSendLimitBytes(dice.oneOf(4, 64, 512) * KIB);
            endpoint.intake().setLimitBytes(dice.oneOf(4, 64, 512) * KIB);
        }
    }

    private void close(SimSocket socket) {
        world.note("close", socket);
        long lingerNanos = pickLingerNanos();
        socket.node().call(() -> socket.close(lingerNanos));
        if (dice.oneIn(2)) {
            world.clock().after(dice.spread(MICROS, timeoutNanos), () -> rebind(socket));
        }
    }

    private void drain(SimSocket socket) {
        world.note("shutdownInput", socket);
        socket.node().call(socket::shutdownInput);
        world.clock().after(dice.spread(MICROS, timeoutNanos), () -> close(socket));
    }

    private void rebind(SimSocket closed) {
        List<SimNode> neighbours = world.runningNodes().stream()
                .filter(node -> node.machine().equals(closed.node().machine()))
                .toList();
        dice.withOneOf(neighbours, node -> {
            world.note(node == closed.node() ? "rebind" : "rebind by another node", closed);
            bind(node, closed.address().getPort());
        });
    }

    private void shutDown(SimNode node) {
        world.note("shutdown", node);
        long lingerNanos = pickLingerNanos();
        node.call(() -> node.shutDown(lingerNanos));
        replace(node);
    }

    /** A linger that is too short for an ack gives up on what is under way, which only a storm may do. */
    private long pickLingerNanos() {
        // Nor may a reader release its senders in the linger's last moment, which leaves just as little time.
        world.clock()
                .after(
                        LINGER_NANOS - LAST_MOMENT_NANOS,
                        () -> world.openSockets().forEach(socket -> socket.prolongStall(2 * LAST_MOMENT_NANOS)));
        return weather == Weather.STORMY && dice.oneIn(3) ? dice.oneOf(0, 1) * MILLIS : LINGER_NANOS;
    }
}
