package io.rds4j.transport.internal.sim;

import io.rds4j.transport.internal.core.PeerWatch;
import io.rds4j.transport.internal.queue.Target;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** Watches addresses and senders. Their events must alternate, and end on the truth. */
final class Watching implements Actor {
    private final World world;
    private final Dice dice;
    private final Cluster cluster;
    private final List<Watch> watches = new ArrayList<>();
    private final int rarity;

    Watching(World world, Cluster cluster) {
        this.world = world;
        this.cluster = cluster;
        dice = world.dice();
        rarity = dice.oneOf(4, 12, Integer.MAX_VALUE);
    }

    @Override
    public void act() {
        if (!dice.oneIn(rarity)) {
            return;
        } else if (dice.oneIn(5)) {
            dice.withOneOf(watches, watch -> watch.owner.node().call(watch::close));
            return;
        }
        dice.withOneOf(world.openSockets(), owner -> {
            SimSocket.Arrival heard = owner.lastArrival();
            InetAddress ip = dice.pick(cluster.machines().get(0).ips());
            Watch watch = heard != null && dice.oneIn(2)
                    ? new Watch(owner, heard.replyTo(), heard.sender())
                    : new Watch(owner, new Target(new InetSocketAddress(ip, dice.between(1, Cluster.PORTS))), null);
            watches.add(watch);
            owner.node().call(watch::open);
        });
    }

    @Override
    public void verify() {
        watches.removeIf(watch -> watch.handle == null || watch.closed || !watch.owner.isOpen());
        if (!watches.isEmpty()) {
            world.clock().runFor(2 * cluster.deliveryTimeoutNanos());
        }
        watches.forEach(Watch::verify);
    }

    private final class Watch implements PeerWatch.Observer {
        final SimSocket owner;
        final Target target;

        /** The one socket that is meant, if the target is a sender. */
        final SimSocket sender;

        PeerWatch handle;
        boolean closed;
        Boolean up;
        UUID node;

        Watch(SimSocket owner, Target target, SimSocket sender) {
            this.owner = owner;
            this.target = target;
            this.sender = sender;
        }

        void open() {
            handle = owner.isOpen() && !closed ? owner.endpoint().watch(target, this) : null;
        }

        void close() {
            closed = true;
            if (handle != null) {
                handle.close();
            }
        }

        @Override
        public void onChange(boolean nowUp, UUID nowNode, String name, String detail) {
            world.note(up == null ? "watch begins" : nowUp ? "watch goes up" : "watch goes down", this + ": " + detail);
            World.check(!closed, "%s was told something after its end", this);
            World.check(up == null || up != nowUp, "%s was told the same twice", this);
            World.check(up == null || nowUp || nowNode.equals(node), "%s went down with another node", this);
            World.check(
                    up == null || nowUp || world.weather() != Weather.SLOW_READERS, "%s raised a false alarm", this);
            World.check(
                    !nowUp || sender == null || sender.node().engine().nodeId().equals(nowNode),
                    "%s took a successor for its sender",
                    this);
            up = nowUp;
            node = nowNode;
        }

        void verify() {
            World.check(up != null, "%s was never told anything", this);
            // Version 1 cannot tell a socket from the next on its port.
            if (cluster.mayLackConnections()
                    || (sender != null && target.sender().socketId() == 0)) {
                return;
            }
            SimSocket there = world.openSockets().stream()
                    .filter(socket -> sender != null
                            ? socket == sender
                            : socket.addresses().contains(target.address()))
                    .filter(this::isInReach)
                    .findFirst()
                    .orElse(null);
            if (up && there == null && world.weather().hasFaults() && isOfVersion1()) {
                return; // The word that a port has closed may be lost with a link, and version 1 cannot ask again.
            }
            World.check(up == (there != null), "%s ends %s, with %s there", this, up ? "up" : "down", there);
            World.check(!up || there.node().engine().nodeId().equals(node), "%s ends on the wrong node", this);
        }

        /** A node behind NAT cannot be dialled, so it must have a link to an address that the owner is bound to. */
        private boolean isInReach(SimSocket socket) {
            SimNode end = socket.node();
            InetAddress ownIp = owner.endpoint().address().getAddress();
            return up
                    || !end.machine().behindNat()
                    || owner.node().engine().connections().stream()
                            .filter(it -> it.servesSocketsAt(ownIp.isAnyLocalAddress() ? null : ownIp))
                            .anyMatch(it -> it.isUp()
                                    && it.peer().node().equals(end.engine().nodeId()));
        }

        private boolean isOfVersion1() {
            return world.runningNodes().stream()
                    .filter(end -> end.engine().nodeId().equals(node))
                    .anyMatch(end -> Math.min(end.wireVersion(), owner.node().wireVersion()) == 1);
        }

        @Override
        public String toString() {
            return "the watch of " + owner + " on " + target;
        }
    }
}
