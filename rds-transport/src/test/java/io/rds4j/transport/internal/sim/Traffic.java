package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.MICROS;
import static io.rds4j.transport.internal.sim.Clock.MILLIS;
import static io.rds4j.transport.internal.sim.Clock.SECONDS;

import io.rds4j.transport.internal.core.DeliveryWait;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.wire.Packing;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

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
        switch (dice.between(0, 13)) {
            case 0 -> dice.withOneOf(sockets, this::stall);
            case 1 -> dice.withOneOf(sockets, this::flush);
            case 2, 3, 4, 5 -> lastBurst.run();
            case 6 -> dice.withOneOf(sockets, this::answerLastSender);
            case 7 -> dice.withOneOf(sockets, this::sendToAll);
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
            journal.entries().forEach(this::checkReport);
        }
        checkThatSocketsCanTalk();
    }

    private void startBurst(SimSocket from) {
        List<SimSocket> targets = reachableSockets();
        if (!weather.losesNothing() && dice.oneIn(10)) {
            InetAddress ip = cluster.machines().get(0).ips().get(0);
            repeatBurst(from, new Target(new InetSocketAddress(ip, dice.between(1, Cluster.PORTS))), null);
        } else if (!targets.isEmpty()) {
            SimSocket target = dice.pick(targets);
            InetSocketAddress to = dice.oneIn(5) ? dice.pick(target.addresses()) : target.address();
            repeatBurst(from, new Target(to), meant(target));
            if (dice.oneIn(4) && !from.node().machine().behindNat()) {
                burst(/* from= */ target, new Target(from.address()), meant(from)); // So that both dial at once.
            }
        }
    }

    /** However long ago that was, so it may have a successor by now. */
    private void answerLastSender(SimSocket from) {
        SimSocket.Arrival heard = from.lastArrival();
        if (heard != null) {
            world.note(heard.sender().isOpen() ? "sent to a sender" : "sent to a sender that has left", from);
            // Version 1 cannot tell a socket from the next on its port.
            repeatBurst(from, heard.replyTo(), heard.replyTo().sender().socketId() != 0 ? heard.sender() : null);
        }
    }

    private void sendToAll(SimSocket from) {
        Map<List<Object>, InetSocketAddress> byMachineAndPort = new LinkedHashMap<>();
        for (SimSocket to : reachableSockets()) {
            byMachineAndPort.put(List.of(to.node().machine(), to.address().getPort()), to.address());
        }
        int length = Math.min(
                from.node().engine().limits().maxDatagramBytes(), (int) dice.spread(Packing.ALONE_BYTES, 200_000));
        if (!byMachineAndPort.isEmpty() && length >= Packing.ALONE_BYTES) {
            from.node().call(() -> from.sendToAll(List.copyOf(byMachineAndPort.values()), length));
        }
    }

    private void repeatBurst(SimSocket from, Target to, SimSocket meantFor) {
        lastBurst = () -> burst(from, to, meantFor);
        lastBurst.run();
    }

    private void burst(SimSocket from, Target to, SimSocket meantFor) {
        int maxBytes = from.node().engine().limits().maxDatagramBytes();
        int shape = dice.between(0, 19);
        int count = shape < 2 ? dice.between(20, 100) : dice.between(1, 4);
        boolean mixed = dice.oneIn(3);
        Sender sender = from.senderTo(to);
        from.node().call(() -> {
            for (int i = 0; i < count; i++) {
                send(sender, Math.min(maxBytes, pickLength(shape)), meantFor, mixed ? dice.between(0, 4) : 0);
                if (shape == 0) {
                    from.node().flush(); // Each is then a message of its own, which is what uses up credits.
                }
            }
        });
    }

    private void send(Sender sender, int length, SimSocket meantFor, int way) {
        switch (way) {
            case 0 -> sender.send(length, meantFor);
            case 1 -> sender.sendAside(length, meantFor, dice.spread(MICROS, 10 * SECONDS));
            case 2 -> sender.sendAsync(length, meantFor, dice.spread(10 * MICROS, SECONDS));
            default -> {
                Runnable withdraw = sender.sendAsync(length, meantFor, 100 * SECONDS);
                if (dice.oneIn(3)) {
                    SimNode node = sender.journal().sender().node();
                    world.clock().after(dice.spread(1, 50 * MILLIS), () -> node.call(withdraw));
                }
            }
        }
    }

    private int pickLength(int shape) {
        if (shape < 14) {
            return dice.oneIn(6) ? 0 : (int) dice.spread(16, 1_000);
        }
        return shape < 18 ? dice.between(9_000, 32_000) : (int) dice.spread(60_000, 600_000);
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
        return weather.losesNothing() ? target : null;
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

    private void checkReport(Journal.Entry entry) {
        if (entry.report == null
                || entry.endedOnPurpose
                || entry.journal().sender().isApart()) {
            return;
        }
        if (entry.report.cause() == Failure.Cause.TOO_LARGE) {
            boolean exceedsALimit = world.nodes().stream()
                    .filter(node -> entry.meantFor == null || entry.meantFor.node() == node)
                    .anyMatch(node ->
                            entry.payload.length() > node.engine().limits().maxDatagramBytes());
            entry.check(exceedsALimit, "was within the receiver's limit, but was reported as too large");
        } else {
            entry.check(!weather.losesNothing(), "was lost in weather that loses nothing");
        }
        entry.check(
                weather.hasFaults() || entry.isDenied() || entry.metDeadlineOnTheWire,
                "has an uncertain fate without a fault");
    }

    /** Whatever has happened must have left no scar: each socket can still reach another. */
    private void checkThatSocketsCanTalk() {
        if (weather == Weather.STORMY) {
            // Time to notice a link that is half open. What is sent into one that leads to a dead process is lost.
            world.clock().runFor(3 * cluster.deliveryTimeoutNanos() / 2);
        }
        if (cluster.mayLackConnections()) {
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
        calls.forEach((from, to) -> {
            List<Journal.Entry> entries = from.senderTo(to).journal().entries();
            Journal.Entry last = entries.get(entries.size() - 1);
            last.check(last.isAcknowledged(), "was lost after the last fault");
        });
    }

    private List<SimSocket> reachableSockets() {
        List<SimSocket> sockets = world.openSockets();
        sockets.removeIf(socket -> socket.node().machine().behindNat());
        return sockets;
    }
}
