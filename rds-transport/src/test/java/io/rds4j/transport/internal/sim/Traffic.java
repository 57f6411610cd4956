package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.MILLIS;

import io.rds4j.transport.internal.core.DeliveryWait;
import io.rds4j.transport.internal.queue.Failure;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Sends, replies, flushes and stalls readers, and demands of the fates whatever the weather allows. */
final class Traffic implements Actor {
    private final World world;
    private final Dice dice;
    private final Weather weather;
    private final Cluster cluster;
    private final Map<DeliveryWait, SimSocket> flushes = new LinkedHashMap<>();
    private int repliesLeft = 100;
    private Runnable lastBurst = () -> {};

    Traffic(World world, Weather weather, Cluster cluster) {
        this.world = world;
        this.weather = weather;
        this.cluster = cluster;
        dice = world.dice();
    }

    @Override
    public void act() {
        List<SimSocket> sockets = world.openSockets();
        sockets.forEach(socket -> socket.onArrival(arrival -> maybeReply(socket, arrival)));
        switch (dice.between(0, 11)) {
            case 0 -> dice.withOneOf(sockets, this::stall);
            case 1 -> dice.withOneOf(sockets, this::flush);
            case 2, 3, 4, 5 -> lastBurst.run();
            default -> dice.withOneOf(sockets, this::startBurst);
        }
    }

    @Override
    public void calmDown() {
        repliesLeft = 0;
    }

    @Override
    public void verify() {
        flushes.forEach((flush, socket) -> World.check(flush.isDone(), "a flush of %s never ended", socket));
        for (Journal journal : world.ledger().journals()) {
            for (int i = 0; i < journal.entries().size(); i++) {
                checkReport(journal, i);
            }
        }
        checkThatSocketsCanTalk();
    }

    private void startBurst(SimSocket from) {
        List<SimSocket> targets = reachableSockets();
        if (weather != Weather.SLOW_READERS && dice.oneIn(10)) {
            InetAddress ip = cluster.machines().get(0).ips().get(0);
            repeatBurst(from, new InetSocketAddress(ip, dice.between(1, Cluster.PORTS)), null);
        } else if (!targets.isEmpty()) {
            SimSocket target = dice.pick(targets);
            InetSocketAddress to = dice.oneIn(5) ? dice.pick(target.addresses()) : target.address();
            repeatBurst(from, to, target);
            if (dice.oneIn(4) && !from.node().machine().behindNat()) {
                burst(/* from= */ target, from.address(), /* target= */ from); // So that both dial at once.
            }
        }
    }

    private void repeatBurst(SimSocket from, InetSocketAddress to, SimSocket target) {
        lastBurst = () -> burst(from, to, target);
        lastBurst.run();
    }

    private void burst(SimSocket from, InetSocketAddress to, SimSocket target) {
        int maxBytes = from.node().engine().limits().maxDatagramBytes();
        int shape = dice.between(0, 19);
        int count = shape < 2 ? dice.between(20, 100) : dice.between(1, 4);
        Runnable sendOne = () -> from.send(to, Math.min(maxBytes, pickLength(shape)), meant(target));
        if (shape == 0) {
            // Each is a message of its own, which is what uses up credits.
            from.node()
                    .call(() -> IntStream.range(0, count).forEach(i -> {
                        sendOne.run();
                        from.node().engine().flush();
                    }));
        } else {
            from.node().call(() -> IntStream.range(0, count).forEach(i -> sendOne.run()));
        }
    }

    private int pickLength(int shape) {
        if (shape < 14) {
            return dice.oneIn(6) ? 0 : (int) dice.spread(16, 1_000);
        }
        return shape < 19 ? dice.between(9_000, 32_000) : dice.between(60_000, 200_000);
    }

    private void maybeReply(SimSocket socket, SimSocket.Arrival arrival) {
        if (repliesLeft > 0 && dice.oneIn(6)) {
            repliesLeft--;
            if (arrival.sender().node().machine().behindNat()) {
                world.note("reply through NAT", socket);
            }
            socket.node().execute(() -> socket.send(arrival.source(), pickLength(0), meant(arrival.sender())));
        }
    }

    /** Only while no address changes hands is it known who must receive a datagram. */
    private SimSocket meant(SimSocket target) {
        return weather == Weather.SLOW_READERS ? target : null;
    }

    private void stall(SimSocket socket) {
        long nanos = dice.spread(MILLIS, 3 * cluster.deliveryTimeoutNanos());
        world.note(nanos > cluster.deliveryTimeoutNanos() ? "stall past the delivery timeout" : "stall", socket);
        socket.stall(nanos);
    }

    private void flush(SimSocket socket) {
        socket.node().call(() -> {
            if (socket.isOpen()) {
                flushes.put(new DeliveryWait(socket.endpoint().flows()), socket);
            }
        });
    }

    private void checkReport(Journal journal, int index) {
        Journal.Entry entry = journal.entries().get(index);
        if (entry.report == null) {
            return;
        }
        if (entry.report.cause() == Failure.Cause.TOO_LARGE) {
            boolean exceedsALimit = world.nodes().stream()
                    .filter(node -> entry.meantFor == null || entry.meantFor.node() == node)
                    .anyMatch(node -> entry.length > node.engine().limits().maxDatagramBytes());
            journal.check(exceedsALimit, index, "was within the receiver's limit, but was reported as too large");
        } else {
            journal.check(weather != Weather.SLOW_READERS, index, "was lost to nothing but slow readers");
        }
        journal.check(weather == Weather.STORMY || entry.isDenied(), index, "has an uncertain fate without a fault");
    }

    /** Whatever has happened must have left no scar: each socket can still reach another. */
    private void checkThatSocketsCanTalk() {
        if (weather == Weather.STORMY) {
            // Time to notice a link that is half open. What is sent into one that leads to a dead process is lost.
            world.clock().runFor(3 * cluster.deliveryTimeoutNanos() / 2);
        }
        if (world.runningNodes().stream()
                .anyMatch(node -> node.engine().limits().maxConnections() == Cluster.FEW_CONNECTIONS)) {
            return;
        }
        Map<SimSocket, InetSocketAddress> calls = new LinkedHashMap<>();
        for (SimSocket from : world.openSockets()) {
            dice.withOneOf(reachableSockets(), to -> {
                calls.put(from, to.address());
                from.node().call(() -> from.send(to.address(), 100, to));
            });
        }
        world.settle();
        for (Journal journal : world.ledger().journals()) {
            if (journal.destination().equals(calls.get(journal.sender()))) {
                int last = journal.entries().size() - 1;
                journal.check(journal.entries().get(last).isAcknowledged(), last, "was lost after the last fault");
            }
        }
    }

    private List<SimSocket> reachableSockets() {
        List<SimSocket> sockets = world.openSockets();
        sockets.removeIf(socket -> socket.node().machine().behindNat());
        return sockets;
    }
}
