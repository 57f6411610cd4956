package io.rds4j.cluster;

import io.rds4j.Datagram;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/** One of many processes that all send to all, and keep a ledger of what they received and what was reported. */
final class Member {
    static final int PORT = 4000;

    /** What a number in a ledger says, in its lowest two bits. */
    enum Entry {
        RECEIVED,
        RECEIVED_AFTER_GAP,
        MAY_HAVE_ARRIVED,
        DID_NOT_ARRIVE;

        static Entry of(long line) {
            return values()[(int) (line & 3)];
        }

        static long numberOf(long line) {
            return line >> 2;
        }

        @SuppressWarnings("EnumOrdinal") // Both ends run the same build.
        long line(ByteBuffer payload) {
            return Numbers.numberOf(payload) << 2 | ordinal();
        }
    }

    private final RdsSocket socket = new RdsSocket(PORT);
    private final Map<InetSocketAddress, Queue<Long>> ledgers = new ConcurrentHashMap<>();

    private Member() throws IOException {}

    public static void main(String[] args) throws IOException {
        Member member = new Member();
        member.socket.onUndelivered(report -> member.ledgerOf(report.destination())
                .add((report.mayHaveArrived() ? Entry.MAY_HAVE_ARRIVED : Entry.DID_NOT_ARRIVE).line(report.payload())));
        Commands.serve(member::execute);
    }

    /** An address that exists only among the test's namespaces. */
    static InetSocketAddress address(int index) {
        return new InetSocketAddress("192.0.2." + (index + 1), PORT);
    }

    private List<Long> execute(String name, int[] arguments) throws IOException {
        switch (name) {
            case "wake" -> {}
            case "send" -> {
                for (int peer = 0; peer < arguments[0]; peer++) {
                    Numbers.send(socket, address(peer), arguments[1], arguments[2]);
                }
            }
            case "settle" -> {
                for (int peer = 0; peer < arguments[0]; peer++) {
                    socket.whenDelivered(address(peer))
                            .exceptionally(reported -> null)
                            .join();
                }
            }
            case "ledger" -> {
                socket.poll(this::note, Integer.MAX_VALUE);
                return List.copyOf(ledgerOf(address(arguments[0])));
            }
            default -> throw new IllegalArgumentException(name);
        }
        socket.poll(this::note, Integer.MAX_VALUE);
        return List.of(RdsNode.shared().stats().counter("links_silent"));
    }

    private void note(Datagram datagram) {
        Entry entry = datagram.followsGap() ? Entry.RECEIVED_AFTER_GAP : Entry.RECEIVED;
        ledgerOf(datagram.source()).add(entry.line(datagram.payload()));
    }

    private Queue<Long> ledgerOf(InetSocketAddress peer) {
        return ledgers.computeIfAbsent(peer, key -> new ConcurrentLinkedQueue<>());
    }
}
