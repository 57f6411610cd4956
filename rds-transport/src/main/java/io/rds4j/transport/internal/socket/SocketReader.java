package io.rds4j.transport.internal.socket;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.buffer.PerDatagram;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.ReceiveQueue;
import io.rds4j.transport.internal.runtime.CallerWait;
import io.rds4j.transport.internal.runtime.SpinPolicy;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The receiving methods of a bound socket. While its inbox has datagrams they do not touch the engine. */
final class SocketReader {
    private final BoundSocket socket;
    private final ReceiveQueue inbox;
    private final Node node;
    private final Readiness readiness;
    private final SpinPolicy spinPolicy = new SpinPolicy();

    private final PacketCapacities capacities = new PacketCapacities();

    private enum Fill {
        DONE,
        NEEDS_DATAGRAM,
        NEEDS_CAPACITY
    }

    SocketReader(BoundSocket socket, Node node) {
        this.socket = socket;
        this.node = node;
        inbox = socket.endpoint().inbox();
        readiness = new Readiness(socket, inbox, node.runner());
    }

    void receive(DatagramPacket packet, long timeoutNanos) throws IOException {
        long leftNanos = timeoutNanos;
        int capacity = PacketCapacities.UNKNOWN;
        for (Fill fill; (fill = fill(packet, capacity)) != Fill.DONE; ) {
            if (fill == Fill.NEEDS_CAPACITY) {
                capacity = capacities.lookUpCapacity(packet);
            } else {
                leftNanos = await(leftNanos);
                capacity = PacketCapacities.UNKNOWN;
            }
        }
    }

    InetSocketAddress receive(ByteBuffer into, long timeoutNanos) throws IOException {
        if (into.isReadOnly()) {
            throw new IllegalArgumentException("The buffer is read-only: pass one that can be written");
        }
        Message message = lockNext(timeoutNanos);
        try {
            int length = inbox.length(message);
            if (length > into.remaining()) {
                throw new SocketException("The next datagram has " + length + " bytes, and the buffer has room for "
                        + into.remaining() + ". It is still queued: pass a larger buffer, or a DatagramHandler");
            }
            int position = into.position();
            into.put(position, message.slab().bytes(), inbox.offset(message), length)
                    .position(position + length);
            InetSocketAddress source = message.source();
            inbox.consume(message, length);
            return source;
        } finally {
            unlock();
        }
    }

    void receive(Loan loan, long timeoutNanos) throws IOException {
        lend(lockNext(timeoutNanos), loan, 1);
    }

    <H> int poll(H handler, Function<H, Loan> loans, int limit) throws IOException {
        if (limit < 0) {
            throw new IllegalArgumentException("The limit is " + limit + ": it must not be negative");
        }
        if (!inbox.isReadable()) {
            socket.checkCanReceive();
            node.runner().expectLoneSend();
            node.runner().pollAsCaller(node.runner().nowNanos());
        }
        int lent = 0;
        if (limit > 0 && inbox.isReadable()) {
            Loan loan = loans.apply(handler);
            Message first = inbox.lockNext();
            lent = first == null ? 0 : lend(first, loan, limit);
        }
        if (lent < limit) {
            readiness.armListener();
        }
        return lent;
    }

    void onReadable(@Nullable Runnable listener) {
        readiness.setListener(listener);
    }

    CompletableFuture<Void> whenReadable() {
        return Futures.of(
                node.runner(), socket.readinessCallbacks(), readiness.forFutures(), socket::closedError, () -> {});
    }

    /**
     * The packet's monitor comes before the inbox's lock, because the application may hold it. Taking it is most of the
     * cost, and the compiler spares the packet's accessors from taking it again only within one method.
     */
    @SuppressWarnings("ReferenceEquality")
    @PerDatagram
    private Fill fill(DatagramPacket packet, int knownCapacity) {
        synchronized (packet) {
            Message message = inbox.lockNext();
            if (message == null) {
                return Fill.NEEDS_DATAGRAM;
            }
            try {
                int length = inbox.length(message);
                InetSocketAddress source = message.source();
                byte[] data = packet.getData();
                int offset = packet.getOffset();
                int visibleLength = packet.getLength();
                int capacity = knownCapacity != PacketCapacities.UNKNOWN
                        ? knownCapacity
                        : capacities.capacityOf(packet, data, offset, visibleLength, length);
                if (capacity == PacketCapacities.UNKNOWN) {
                    return Fill.NEEDS_CAPACITY;
                }
                int copied = Math.min(length, capacity);
                if (copied != visibleLength) {
                    capacities.note(packet, data, offset, capacity, copied);
                    packet.setLength(copied);
                }
                if (packet.getAddress() != source.getAddress()) { // Under G1, storing a reference is a fence.
                    packet.setAddress(source.getAddress());
                }
                packet.setPort(source.getPort());
                message.read(inbox.offset(message), data, offset, copied);
                inbox.consume(message, length);
                if (copied < length) {
                    node.engine().counters().addAtomically(Counter.DATAGRAMS_TRUNCATED, 1);
                }
                return Fill.DONE;
            } finally {
                unlock();
            }
        }
    }

    private void unlock() {
        inbox.unlock();
        readiness.passOn();
    }

    private Message lockNext(long timeoutNanos) throws IOException {
        long leftNanos = timeoutNanos;
        Message message;
        while ((message = inbox.lockNext()) == null) {
            leftNanos = await(leftNanos);
        }
        return message;
    }

    /** Returns what is left of the time, in case another reader is quicker. */
    private long await(long timeoutNanos) throws IOException {
        socket.checkCanReceive();
        long startNanos = timeoutNanos == Timers.NEVER ? 0 : node.runner().nowNanos();
        CallerWait.Outcome outcome = CallerWait.Outcome.TIMED_OUT;
        try {
            outcome = node.waits().awaitTraffic(readiness, timeoutNanos, spinPolicy);
        } finally {
            if (outcome != CallerWait.Outcome.READY) {
                readiness.passOn();
            }
        }
        if (outcome == CallerWait.Outcome.INTERRUPTED) {
            throw new SocketErrors.Interrupted();
        } else if (outcome == CallerWait.Outcome.TIMED_OUT) {
            throw new SocketTimeoutException("Receive timed out");
        }
        node.runner().expectLoneSend();
        return timeoutNanos == Timers.NEVER
                ? timeoutNanos
                : timeoutNanos - (node.runner().nowNanos() - startNanos);
    }

    /** Starts with the inbox locked. The handler runs without that lock, on a message that we keep alive for it. */
    private int lend(Message first, Loan loan, int limit) throws IOException {
        Message held = first;
        held.retain();
        int lent = 0;
        try {
            for (Message message = first; message != null; message = ++lent < limit ? inbox.lockNext() : null) {
                try {
                    if (message != held) {
                        message.retain();
                        inbox.release(held);
                        held = message;
                    }
                    loan.take(inbox, message);
                } finally {
                    unlock();
                }
                loan.use();
            }
            return lent;
        } finally {
            loan.message = null;
            inbox.release(held);
        }
    }
}
