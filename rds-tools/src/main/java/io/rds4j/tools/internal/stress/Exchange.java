package io.rds4j.tools.internal.stress;

import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The requests and acks between one of our tasks and one of the peer's. Each direction has one sequence for both kinds,
 * and request number n uses slot n modulo the depth. Owned by the task's thread.
 */
final class Exchange {
    private final Plan plan;
    private final InetSocketAddress peer;
    private final byte[] route;
    private final StressMessage request;
    private final StressMessage ack;
    private final @Nullable Transfers transfers;
    private final Tally tally;
    private final long[] sentNanos;
    private long requestsSent;
    private long requestsReceived;
    private long acksSent;
    private long acksReceived;

    Exchange(
            Plan plan,
            InetSocketAddress own,
            InetSocketAddress peer,
            StressMessage request,
            StressMessage ack,
            @Nullable Transfers transfers,
            Tally tally) {
        this.plan = plan;
        this.peer = peer;
        this.request = request;
        this.ack = ack;
        this.transfers = transfers;
        this.tally = tally;
        route = StressMessage.routeOf(own, peer);
        sentNanos = new long[plan.depth()];
    }

    InetSocketAddress peer() {
        return peer;
    }

    boolean isAnswered() {
        return acksReceived == requestsSent;
    }

    /** The remote memory operation that the next ack waits for, if there is one. */
    @Nullable
    CompletableFuture<?> awaitedTransfer() {
        return transfers == null || acksSent == requestsReceived ? null : transfers.operationIn(slotOf(acksSent));
    }

    /** Returns false if it had to stop for lack of room. */
    boolean sendWhatIsDue(RdsSocket socket, boolean mayRequest) throws IOException {
        while (acksSent < requestsReceived && (transfers == null || transfers.hasServed(slotOf(acksSent)))) {
            if (!trySend(socket, ack, slotOf(acksSent), System.nanoTime())) {
                return false;
            }
            acksSent++;
            tally.acksSent.increment();
        }
        while (mayRequest && requestsSent - acksReceived < plan.depth()) {
            int slot = slotOf(requestsSent);
            if (transfers != null) {
                transfers.offer(slot, requestsSent, request);
            }
            sentNanos[slot] = System.nanoTime();
            if (!trySend(socket, request, slot, sentNanos[slot])) {
                return false;
            }
            requestsSent++;
            tally.requestsSent.increment();
        }
        return true;
    }

    /** Takes a message that is at least as long as a header. */
    void onMessage(ByteBuffer message) throws IOException {
        expect("sequence number", (int) (requestsReceived + acksReceived), StressMessage.sequenceOf(message));
        if (StressMessage.kindOf(message) == StressMessage.REQUEST && requestsReceived - acksSent < plan.depth()) {
            onRequest(message);
        } else if (StressMessage.kindOf(message) == StressMessage.ACK && !isAnswered()) {
            onAck(message);
        } else {
            throw broken("a message of kind " + StressMessage.kindOf(message) + " that was not due");
        }
    }

    private void onRequest(ByteBuffer message) throws IOException {
        int slot = slotOf(requestsReceived);
        check(message, request, slot);
        if (transfers != null) {
            transfers.serve(slot, StressMessage.keyOf(message), StressMessage.patternOf(message));
        }
        requestsReceived++;
        tally.requestsReceived.increment();
    }

    private void onAck(ByteBuffer message) throws IOException {
        int slot = slotOf(acksReceived);
        long nanos = System.nanoTime() - sentNanos[slot];
        check(message, ack, slot);
        if (transfers != null) {
            transfers.onAnswered(slot, acksReceived);
        }
        acksReceived++;
        tally.acksReceived.increment();
        tally.roundTripNanos.add(nanos);
        tally.roundTrips.recordValue(nanos);
    }

    private boolean trySend(RdsSocket socket, StressMessage message, int slot, long startNanos) throws IOException {
        boolean sent = socket.trySend(message.fill((int) (requestsSent + acksSent), route, slot), peer);
        tally.sendNanos.add(System.nanoTime() - startNanos);
        return sent;
    }

    private void check(ByteBuffer message, StressMessage model, int slot) throws IOException {
        expect("size", model.length(), message.remaining());
        expect("slot", slot, StressMessage.slotOf(message));
        int wrong = plan.verify() ? model.firstWrongByteOf(message) : -1;
        if (wrong >= 0) {
            throw broken("a message that is damaged at byte " + wrong);
        }
    }

    private void expect(String what, int expected, int actual) throws IOException {
        if (actual != expected) {
            throw broken(what + " " + actual + " where " + expected + " was due");
        }
    }

    private IOException broken(String what) {
        return new IOException(
                "from " + peer + " came " + what + ": unless another program used these ports, please report it");
    }

    private int slotOf(long number) {
        return (int) (number % plan.depth());
    }
}
