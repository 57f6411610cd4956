package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.MILLIS;

import java.util.List;

/** Breaks links and processes. */
final class Faults implements Actor {
    private final World world;
    private final Dice dice;
    private final Cluster cluster;
    private final int rarity;
    private long outagesEndNanos;

    Faults(World world, Cluster cluster) {
        this.world = world;
        this.cluster = cluster;
        dice = world.dice();
        rarity = dice.oneOf(1, 3, 10);
        int doomedRarity = dice.oneOf(4, 12, 1_000);
        world.network().onConnected(stream -> {
            if (dice.oneIn(doomedRarity)) {
                stream.cutAfter(dice.oneIn(2) ? dice.between(0, 200) : dice.spread(100, 100_000));
            }
            if (dice.oneIn(3 * doomedRarity)) {
                stream.runShortAtCall(dice.between(1, 20));
            }
        });
    }

    @Override
    public void act() {
        if (!dice.oneIn(rarity)) {
            return;
        }
        List<SimStream> streams = world.network().openStreams();
        List<SimNode> nodes = world.runningNodes();
        switch (dice.between(0, 13)) {
            case 0, 1 -> dice.withOneOf(streams, stream -> stream.cut(true, true));
            case 2, 3 -> dice.withOneOf(streams, stream -> stream.cut(dice.oneIn(2), false));
            case 4, 5 -> dice.withOneOf(streams, stream -> stream.cutAfter(dice.spread(1, 500_000)));
            case 6 -> partition();
            case 7 -> dice.withOneOf(nodes, this::pause);
            case 8 -> dice.withOneOf(nodes, this::crash);
            case 9 -> dice.withOneOf(nodes, node -> node.call(node::resetLinks));
            case 10 -> dice.withOneOf(streams, stream -> stream.setBugDue(true));
            case 11 -> dice.withOneOf(world.openSockets(), this::cutLargeDatagram);
            default -> dice.withOneOf(world.openSockets(), this::cancel);
        }
    }

    @Override
    public void calmDown() {
        world.network().onConnected(stream -> {});
        world.network().openStreams().forEach(stream -> {
            stream.cutAfter(Long.MAX_VALUE);
            stream.runShortAtCall(0);
            stream.setBugDue(false);
        });
        world.clock().runFor(Math.max(0, outagesEndNanos - world.clock().nowNanos()));
    }

    private void partition() {
        List<Machine> machines = List.of(dice.pick(cluster.machines()), dice.pick(cluster.machines()));
        world.note("partition", machines);
        world.network().partition(machines.get(0), machines.get(1), pickOutageNanos());
    }

    private void pause(SimNode node) {
        world.note("pause", node);
        node.pause(pickOutageNanos());
    }

    private void crash(SimNode node) {
        world.note("crash", node);
        node.crash(dice.oneIn(2));
        cluster.replace(node);
    }

    private void cutLargeDatagram(SimSocket from) {
        int length = Math.min(from.node().engine().limits().maxDatagramBytes(), dice.between(150_000, 500_000));
        dice.withOneOf(
                from.journals(),
                journal ->
                        from.node().call(() -> from.senderTo(journal.target()).send(length, null)));
        world.network().openStreams().forEach(stream -> stream.cutAfter(dice.between(length / 2, length)));
    }

    private void cancel(SimSocket socket) {
        dice.withOneOf(
                socket.journals(),
                journal -> socket.node()
                        .call(() -> socket.senderTo(journal.target()).cancel()));
    }

    private long pickOutageNanos() {
        long nanos =
                dice.oneIn(30) ? Simulation.LULL_NANOS : dice.spread(10 * MILLIS, 3 * cluster.deliveryTimeoutNanos());
        outagesEndNanos = Math.max(outagesEndNanos, world.clock().nowNanos() + nanos);
        return nanos;
    }
}
