package io.rds4j.transport.internal.socket;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Message;
import io.rds4j.transport.internal.core.ReceiveQueue;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.queue.Waiters;
import io.rds4j.transport.internal.runtime.Awaited;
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

/** The receiving methods of a bound socket. While its inbox has datagrams they do not touch the engine. */
final class SocketReader implements Awaited {
    private final BoundSocket socket;
    private final ReceiveQueue inbox;
    private final Node node;
    private final SpinPolicy spinPolicy = new SpinPolicy();

    /** Guarded by the inbox's read lock. */
    private final PacketCapacities capacities = new PacketCapacities();

    SocketReader(BoundSocket socket, Node node) {
        this.socket = socket;
        this.node = node;
        inbox = socket.endpoint().inbox();
    }

    void receive(DatagramPacket packet, long timeoutNanos) throws IOException {
        Message message = lockNext(timeoutNanos);
        try {
            if (!fill(packet, PacketCapacities.UNKNOWN, message)) {
                fill(packet, capacities.lookUpCapacity(packet), message);
            }
        } finally {
            inbox.unlock();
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
            inbox.unlock();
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
            socket.checkOpen();
            socket.throwPendingError();
            node.runner().expectLoneSend();
            node.runner().pollAsCaller(node.runner().nowNanos());
        }
        if (limit == 0 || !inbox.isReadable()) {
            return 0;
        }
        Loan loan = loans.apply(handler);
        Message first = inbox.lockNext();
        return first == null ? 0 : lend(first, loan, limit);
    }

    CompletableFuture<Void> whenReadable() {
        return Futures.of(
                node.runner(),
                socket.callbacks(),
                this,
                () -> socket.isClosed() ? SocketErrors.closed() : null,
                () -> {});
    }

    @Override
    public boolean isReady() {
        return inbox.isReadable() || socket.isClosed() || socket.hasPendingError();
    }

    @Override
    public Waiters waiters() {
        return inbox.waiters();
    }

    /**
     * Returns false if the capacity is unknown and must be looked up. Taking the packet's monitor is most of the cost,
     * and the compiler spares its accessors from taking it again only within one method.
     */
    @SuppressWarnings("ReferenceEquality")
    private boolean fill(DatagramPacket packet, int knownCapacity, Message message) {
        int length = inbox.length(message);
        InetSocketAddress source = message.source();
        int copied;
        synchronized (packet) {
            byte[] data = packet.getData();
            int offset = packet.getOffset();
            int visibleLength = packet.getLength();
            int capacity = knownCapacity != PacketCapacities.UNKNOWN
                    ? knownCapacity
                    : capacities.capacityOf(packet, data, offset, visibleLength, length);
            if (capacity == PacketCapacities.UNKNOWN) {
                return false;
            }
            copied = Math.min(length, capacity);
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
        }
        if (copied < length) {
            node.engine().counters().addAtomically(Counter.DATAGRAMS_TRUNCATED, 1);
        }
        return true;
    }

    private Message lockNext(long timeoutNanos) throws IOException {
        Message message = inbox.lockNext();
        return message != null ? message : awaitNext(timeoutNanos);
    }

    private Message awaitNext(long timeoutNanos) throws IOException {
        long startNanos = timeoutNanos == Timers.NEVER ? 0 : node.runner().nowNanos();
        for (long leftNanos = timeoutNanos; ; ) {
            socket.checkOpen();
            socket.throwPendingError();
            CallerWait.Outcome outcome = node.waits().awaitTraffic(this, leftNanos, spinPolicy);
            if (outcome == CallerWait.Outcome.INTERRUPTED) {
                throw socket.closeForInterrupt();
            } else if (outcome == CallerWait.Outcome.TIMED_OUT) {
                throw new SocketTimeoutException("Receive timed out");
            }
            node.runner().expectLoneSend();
            Message message = inbox.lockNext();
            if (message != null) {
                return message;
            }
            if (timeoutNanos != Timers.NEVER) { // Another reader was quicker.
                leftNanos = timeoutNanos - (node.runner().nowNanos() - startNanos);
            }
        }
    }

    /** Starts with the inbox locked. The handler runs without that lock, on a message that we keep alive for it. */
    private int lend(Message first, Loan loan, int limit) throws IOException {
        Message held = first;
        held.retain();
        int lent = 0;
        try {
            for (Message message = first; message != null; message = ++lent < limit ? inbox.lockNext() : null) {
                if (message != held) {
                    message.retain();
                    inbox.release(held);
                    held = message;
                }
                loan.take(inbox, message);
                loan.use();
            }
            return lent;
        } finally {
            loan.message = null;
            inbox.release(held);
        }
    }
}
