package io.rds4j.transport.internal.sim;

import io.rds4j.transport.internal.queue.Message;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Every journal of a run. It tells which datagram an arrival is. */
final class Ledger {
    /** No socket of a run binds a port this high, so such a port is an alias. */
    private static final int LOWEST_ALIAS_PORT = 60_000;

    private final World world;
    private final List<Journal> journals = new ArrayList<>();
    private final Map<UUID, Journal> emptiesByNode = new HashMap<>();

    Ledger(World world) {
        this.world = world;
    }

    List<Journal> journals() {
        return journals;
    }

    Journal open(SimSocket sender, InetSocketAddress destination) {
        Journal journal = new Journal(this, journals.size(), sender, destination);
        journals.add(journal);
        return journal;
    }

    /** Whether {@code journal} is, or may become, the one of its node that holds empty datagrams. */
    boolean claimEmpties(Journal journal) {
        return emptiesByNode.computeIfAbsent(journal.sender().node().engine().nodeId(), node -> journal) == journal;
    }

    /** Records an arrival, and returns the socket that sent it. */
    SimSocket onRead(SimSocket reader, Message message, int offset, int length, boolean followsGap) {
        Journal journal;
        if (length == 0) {
            world.note("empty datagram read", reader);
            journal = emptiesByNode.get(message.peer().node());
            journal.onEmptyRead(followsGap);
        } else {
            long stamp = stampAt(message, offset);
            journal = journals.get((int) (stamp >>> Integer.SIZE));
            journal.check(stamp == stampAt(message, offset + length - Journal.STAMP_BYTES), (int) stamp, "was torn");
            journal.onRead(reader, (int) stamp, length, followsGap);
        }
        if (followsGap) {
            world.note("gap seen", journal);
        }
        if (isAlias(message.source())) {
            world.note("sender shown under an alias", journal);
        }
        checkAddresses(journal, reader, message);
        return journal.sender();
    }

    static boolean isAlias(InetSocketAddress address) {
        return address.getPort() >= LOWEST_ALIAS_PORT;
    }

    private static void checkAddresses(Journal journal, SimSocket reader, Message message) {
        SimSocket sender = journal.sender();
        if (!sender.node().engine().nodeId().equals(message.peer().node())
                || !couldMean(message.source(), sender)
                || !couldMean(journal.destination(), reader)) {
            throw new AssertionError("a datagram of " + journal + " reached " + reader + " from " + message.source());
        }
    }

    private static boolean couldMean(InetSocketAddress address, SimSocket socket) {
        Machine machine = socket.node().machine();
        InetSocketAddress bound = socket.endpoint().address();
        InetAddress ip = address.getAddress();
        return (machine.behindNat() ? ip.equals(Machine.NAT_IP) : machine.ips().contains(ip))
                && (isAlias(address) || address.getPort() == bound.getPort());
    }

    private static long stampAt(Message message, int offset) {
        return message.slab().bytes().getLong(offset);
    }
}
