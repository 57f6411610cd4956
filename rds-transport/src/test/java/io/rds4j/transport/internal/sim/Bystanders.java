package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.SECONDS;

import java.net.InetSocketAddress;

/**
 * Two sockets that always read, on nodes whose other sockets do whatever they like, at times in a crowd. While links
 * hold, each of their datagrams must arrive within a bound.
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
        }
    }

    @Override
    public void verify() {
        for (Journal.Entry entry : sender.journal().entries()) {
            entry.check(
                    entry.readBy != null && entry.readNanos - entry.sentNanos < BOUND_NANOS, "was held up by others");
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
