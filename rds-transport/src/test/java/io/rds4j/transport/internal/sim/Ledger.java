package io.rds4j.transport.internal.sim;

import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.Target;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;

/**
 * Every journal of a run. It tells which datagram an arrival or a report is. Empty datagrams are all alike, so only one
 * journal of each node may hold them.
 */
final class Ledger {
    /** No socket of a run binds a port this high, so such a port is an alias. */
    private static final int LOWEST_ALIAS_PORT = 60_000;

    private final World world;
    private final List<Journal> journals = new ArrayList<>();
    private final Map<UUID, Journal> emptiesByNode = new HashMap<>();

    /** By the payload's number. A shared one has an entry for each destination. */
    private final List<List<Journal.Entry>> sends = new ArrayList<>();

    Ledger(World world) {
        this.world = world;
    }

    List<Journal> journals() {
        return journals;
    }

    Journal open(SimSocket sender, Target target) {
        Journal journal = new Journal(sender, target);
        journals.add(journal);
        return journal;
    }

    /** One of the nearest length at which it can be recognised in {@code journal}. */
    Payload newPayload(Journal journal, int length) {
        UUID node = journal.sender().node().engine().nodeId();
        boolean empty = length == 0 && emptiesByNode.computeIfAbsent(node, key -> journal) == journal;
        sends.add(new ArrayList<>(1));
        return new Payload(sends.size() - 1, empty ? 0 : Math.max(length, Payload.MIN_STAMPED_BYTES));
    }

    Journal.Entry onSent(Journal journal, Flow flow, Payload payload, SimSocket meantFor) {
        Journal.Entry entry = journal.add(flow, payload, meantFor, world.clock().nowNanos());
        sends.get((int) payload.number()).add(entry);
        return entry;
    }

    void onReport(SimSocket sender, Message message, Failure failure) {
        List<byte[]> payloads = message.copyDatagrams();
        Journal journal = payloads.stream()
                .filter(payload -> payload.length > 0)
                .findFirst()
                .map(payload -> entryOf(ByteBuffer.wrap(payload), failure.destination()::equals)
                        .journal())
                .orElse(emptiesByNode.get(sender.node().engine().nodeId()));
        journal.onReport(message.ordinal(), payloads, failure);
    }

    /** Records an arrival, and returns the socket that sent it. */
    SimSocket onRead(SimSocket reader, Message message, int offset, int length, boolean followsGap) {
        Journal journal;
        if (length == 0) {
            world.note("empty datagram read", reader);
            journal = emptiesByNode.get(message.peer().node());
            journal.onEmptyRead(followsGap);
        } else {
            ByteBuffer bytes = message.slab().bytes().slice(offset, length);
            Journal.Entry entry = entryOf(bytes, address -> couldMean(address, reader));
            entry.check(entry.payload.matches(bytes), "was damaged");
            entry.onRead(reader, followsGap, world.clock().nowNanos());
            journal = entry.journal();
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

    private Journal.Entry entryOf(ByteBuffer bytes, Predicate<InetSocketAddress> isDestination) {
        List<Journal.Entry> entries = sends.get((int) bytes.getLong(0));
        for (Journal.Entry entry : entries) {
            if (entries.size() == 1
                    || isDestination.test(entry.journal().target().address())) {
                return entry;
            }
        }
        throw new AssertionError("payload " + bytes.getLong(0) + " turned up where it was never sent");
    }

    private static void checkAddresses(Journal journal, SimSocket reader, Message message) {
        SimSocket sender = journal.sender();
        if (!sender.node().engine().nodeId().equals(message.peer().node())
                || !couldMean(message.source(), sender)
                || !couldMean(journal.target().address(), reader)) {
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
}
