package io.rds4j.internal;

import io.rds4j.Datagram;
import io.rds4j.DatagramHandler;
import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Message;
import io.rds4j.transport.internal.core.ReceiveQueue;
import io.rds4j.transport.internal.queue.Waiters;
import io.rds4j.transport.internal.runtime.Awaited;
import io.rds4j.transport.internal.runtime.CallerWait;
import io.rds4j.transport.internal.runtime.SpinPolicy;
import io.rds4j.transport.internal.socket.Node;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The receiving methods of a bound socket. While its inbox has datagrams they do not touch the engine. */
public final class SocketReader implements Awaited {
    private final BoundSocket socket;
    private final ReceiveQueue inbox;
    private final Node node;
    private final SpinPolicy patience = new SpinPolicy();

    /** Guarded by the inbox's read lock. */
    private final PacketCapacities capacities = new PacketCapacities();

    SocketReader(BoundSocket socket, Node node) {
        this.socket = socket;
        this.node = node;
        inbox = socket.endpoint().inbox();
    }

    public void receive(DatagramPacket packet, long timeoutNanos) throws IOException {
        Message message = lockNext(timeoutNanos);
        try {
            if (!fill(packet, PacketCapacities.UNKNOWN, message)) {
                fill(packet, capacities.lookUpCapacity(packet), message);
            }
        } finally {
            inbox.unlock();
        }
    }

    public InetSocketAddress receive(ByteBuffer into, long timeoutNanos) throws IOException {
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

    public void receive(DatagramHandler handler, long timeoutNanos) throws IOException {
        lend(lockNext(timeoutNanos), handler, 1);
    }

    public int poll(DatagramHandler handler, int limit) throws IOException {
        if (limit < 0) {
            throw new IllegalArgumentException("The limit is " + limit + ": it must not be negative");
        }
        if (!inbox.isReadable()) {
            socket.checkOpen();
            socket.throwPendingError();
            node.loop().expectLoneSend();
            node.loop().pollAsCaller(node.loop().nowNanos());
        }
        Message first = limit == 0 ? null : inbox.lockNext();
        return first == null ? 0 : lend(first, handler, limit);
    }

    public CompletableFuture<Void> whenReadable() {
        return Futures.of(
                node.loop(),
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
        long startNanos = timeoutNanos == Durations.NEVER ? 0 : node.loop().nowNanos();
        for (long leftNanos = timeoutNanos; ; ) {
            socket.checkOpen();
            socket.throwPendingError();
            CallerWait.Outcome outcome = node.blocker().awaitTraffic(this, leftNanos, patience);
            if (outcome == CallerWait.Outcome.INTERRUPTED) {
                throw socket.closeForInterrupt();
            } else if (outcome == CallerWait.Outcome.TIMED_OUT) {
                throw new SocketTimeoutException("Receive timed out");
            }
            node.loop().expectLoneSend();
            Message message = inbox.lockNext();
            if (message != null) {
                return message;
            }
            if (timeoutNanos != Durations.NEVER) { // Another reader was quicker.
                leftNanos = timeoutNanos - (node.loop().nowNanos() - startNanos);
            }
        }
    }

    /** Starts with the inbox locked. The handler runs without that lock, on a message that we keep alive for it. */
    private int lend(Message first, DatagramHandler handler, int limit) throws IOException {
        Loan loan = new Loan();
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
                handler.onDatagram(loan);
            }
            return lent;
        } finally {
            loan.message = null;
            inbox.release(held);
        }
    }

    private static final class Loan implements Datagram {
        @Nullable
        Message message;

        private int offset;
        private int length;
        private boolean followsGap;

        /** Consumes the locked datagram, and unlocks. */
        void take(ReceiveQueue inbox, Message locked) {
            message = locked;
            offset = inbox.offset(locked);
            length = inbox.length(locked);
            followsGap = inbox.followsGap(locked);
            try {
                inbox.consume(locked, length);
            } finally {
                inbox.unlock();
            }
        }

        @Override
        public ByteBuffer payload() {
            return lent().slab().lend(offset, length);
        }

        @Override
        public InetSocketAddress source() {
            return lent().source();
        }

        @Override
        public UUID sourceNode() {
            return lent().sender().node();
        }

        @Override
        public List<X509Certificate> sourceCertificates() {
            return lent().sender().certificates();
        }

        @Override
        public boolean followsGap() {
            return followsGap;
        }

        private Message lent() {
            if (message == null) {
                throw new IllegalStateException(
                        "A Datagram is valid only during its handler's call: copy what you keep");
            }
            return message;
        }
    }
}
