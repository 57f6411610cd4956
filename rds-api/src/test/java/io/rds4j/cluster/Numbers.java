package io.rds4j.cluster;

import io.rds4j.RdsSocket;
import io.rds4j.Undelivered;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;

/** Datagrams that begin with their number, for tests in which it matters which of them arrive. */
final class Numbers {
    static final int BYTES = 1000;

    private Numbers() {}

    record Arrival(long number, InetSocketAddress source, UUID sourceNode, boolean followsGap) {}

    static ByteBuffer payload(long number) {
        return ByteBuffer.allocate(BYTES).putLong(0, number);
    }

    static long numberOf(ByteBuffer payload) {
        return payload.getLong(payload.position());
    }

    static List<Long> range(long from, long until) {
        return LongStream.range(from, until).boxed().toList();
    }

    static void send(RdsSocket socket, SocketAddress to, long from, long until) throws IOException {
        for (long number = from; number < until; number++) {
            socket.send(payload(number), to);
        }
    }

    /** Sends until there is no room, and returns the first number that was not accepted. */
    static long fill(RdsSocket socket, SocketAddress to, long from) throws IOException {
        long number = from;
        while (socket.trySend(payload(number), to)) {
            number++;
        }
        return number;
    }

    static Arrival receive(RdsSocket socket) throws IOException {
        AtomicReference<Arrival> arrival = new AtomicReference<>();
        socket.receive(datagram -> arrival.set(new Arrival(
                numberOf(datagram.payload()), datagram.source(), datagram.sourceNode(), datagram.followsGap())));
        return arrival.get();
    }

    /** Receives exactly these numbers, from one sender and with no gap after the first, and returns the first. */
    static Arrival expect(RdsSocket socket, long from, long until) throws IOException {
        Arrival first = receive(socket);
        check(first, new Arrival(from, first.source(), first.sourceNode(), first.followsGap()));
        for (long number = from + 1; number < until; number++) {
            check(receive(socket), new Arrival(number, first.source(), first.sourceNode(), false));
        }
        return first;
    }

    /** Collects a socket's reports from now on. */
    static Queue<Undelivered> reportsOf(RdsSocket socket) {
        Queue<Undelivered> reports = new ConcurrentLinkedQueue<>();
        socket.onUndelivered(reports::add);
        return reports;
    }

    static List<Long> numbersOf(Queue<Undelivered> reports) {
        return reports.stream().map(report -> numberOf(report.payload())).toList();
    }

    private static void check(Arrival actual, Arrival expected) {
        if (!actual.equals(expected)) {
            throw new AssertionError("Expected " + expected + " but received " + actual);
        }
    }
}
