package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.SECONDS;

import io.rds4j.transport.internal.core.Engine;
import java.net.InetSocketAddress;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * Two sockets that always read, on nodes whose other sockets do whatever they like, at times in a crowd. While links
 * hold, each of their datagrams must arrive within a bound, with the one exception that the guarantees state.
 *
 */
final class Bystanders implements Actor {
    /** Below the longest stalls and delivery timeouts, so waiting for those to end is not good enough. */
    private static final long BOUND_NANOS = 3 * SECONDS / 2;

    private static final int CROWD_PORT = 100;

    private final World world;
    private final Dice dice;
    private final SimSocket from;
    private final SimSocket to;
    private final Sender sender;
    private final NavigableSet<Long> reserveSpentNanos = new TreeSet<>();
    private boolean crowded;

    Bystanders(World world) {
        this.world = world;
        dice = world.dice();
        from = dice.pick(world.runningNodes()).bindApart(Cluster.PORTS + 1);
        to = pickReachableNode().bindApart(Cluster.PORTS + 2);
        to.startReading();
        sender = from.senderTo(to.address());
    }

    @Override
    public void act() {
        if (!crowded && dice.oneIn(60)) {
            crowded = true;
            gatherCrowd();
        }
        if (sender.isQuiet()) {
            // A crowd may take all but a sixteenth of the memory for each direction.
            long bufferBytes = Math.min(
                    from.node().engine().limits().bufferBytes(),
                    to.node().engine().limits().bufferBytes());
            int length = (int) dice.spread(16, Math.min(16_000, bufferBytes / 80));
            from.node().call(() -> sender.sendAside(length, to, 10 * BOUND_NANOS));
            world.clock().after(BOUND_NANOS / 2, this::noteIfReserveIsSpent);
        }
    }

    @Override
    public void verify() {
        for (Journal.Entry entry : sender.journal().entries()) {
            if (entry.readBy == null || entry.readNanos - entry.sentNanos >= BOUND_NANOS) {
                entry.check(
                        !reserveSpentNanos
                                .subSet(entry.sentNanos, entry.sentNanos + BOUND_NANOS)
                                .isEmpty(),
                        "was held up by others");
                world.note("bystander waits for a spent reserve", from);
            }
        }
    }

    /** A receiver that runs out of memory refuses what it had granted room for, and that stays in the sender's reserve. */
    private void noteIfReserveIsSpent() {
        Engine engine = from.node().engine();
        if (engine.sendBudget().usedBytes() > engine.limits().bufferBytes() / 2 / 16 * 15
                && world.nodes().stream().anyMatch(SimNode::hasRefusedForMemory)) {
            reserveSpentNanos.add(world.clock().nowNanos());
        }
    }

    /** Backlogs to stalled readers and to nobody, from the bystander's own socket. */
    private void gatherCrowd() {
        SimNode host = dice.oneIn(2) ? to.node() : pickReachableNode();
        if (Math.min(host.wireVersion(), from.node().wireVersion()) == 1) {
            return; // Version 1 grants no room, so its stalled readers look healthy until they hold memory.
        }
        world.note("crowd", from);
        int size = dice.between(5, 30);
        for (int i = 0; i < size; i++) {
            InetSocketAddress address =
                    new InetSocketAddress(host.machine().ips().get(0), CROWD_PORT + i);
            int length = (int) dice.spread(500, 16_000);
            if (dice.oneIn(2)) {
                host.bindApart(address.getPort()).stall(3 * BOUND_NANOS);
            }
            from.node().call(() -> {
                for (int sends = 0; sends < 8; sends++) {
                    from.senderTo(address).sendAsync(length, null, 2 * BOUND_NANOS);
                }
            });
        }
    }

    private SimNode pickReachableNode() {
        return dice.pick(world.runningNodes().stream()
                .filter(node -> !node.machine().behindNat())
                .toList());
    }
}
