package io.rds4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.AddressedEnvelope;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.socket.DatagramPacket;
import io.netty.util.ReferenceCountUtil;
import io.rds4j.RdsSocket;
import io.rds4j.Undelivered;
import io.rds4j.UndeliveredException;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetConnectedException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Moves a channel's writes into the socket, on the event loop.
 *
 * <p>Netty's outbound buffer is one queue, and completes each write that leaves it. So that a write can step aside for
 * those behind it, the buffer gets only the messages, and their promises are kept here in the same order.
 */
final class ChannelWriter {
    /** Bounds a writer that ignores the water marks. One destination can have half of it. */
    private static final long WAITING_LIMIT_BYTES = 64 * 1024 * 1024;

    /** What Netty's outbound buffer also adds for each write. */
    private static final int WRITE_OVERHEAD_BYTES = 96;

    private final RdsDatagramChannel channel;
    private final RdsSocket socket;
    private final ReportingPipeline pipeline;
    private final ArrayDeque<ChannelPromise> promises = new ArrayDeque<>();
    private final Map<SocketAddress, FullDestination> full = new HashMap<>();
    private MessageSizeEstimator.@Nullable Handle estimator;
    private long waitingBytes;
    private boolean flushing;

    ChannelWriter(RdsDatagramChannel channel, RdsSocket socket, ReportingPipeline pipeline) {
        this.channel = channel;
        this.socket = socket;
        this.pipeline = pipeline;
    }

    void write(Object message, ChannelPromise promise) {
        int bytes;
        try {
            if (!channel.isOpen()) {
                throw new ClosedChannelException();
            }
            RdsDatagramChannel.requireResolved(recipientOf(message));
            bytes = estimateBytes(message, contentOf(message));
        } catch (ClosedChannelException | RuntimeException e) {
            ReferenceCountUtil.safeRelease(message);
            promise.tryFailure(e);
            return;
        }
        promises.add(promise);
        Channel.Unsafe unsafe = channel.unsafe();
        unsafe.outboundBuffer().addMessage(message, bytes, unsafe.voidPromise());
    }

    void flush(ChannelOutboundBuffer flushed) {
        if (flushing) {
            return; // A listener has flushed more, which the loop below will find.
        }
        flushing = true;
        try {
            int left = channel.datagramsPerWrite();
            while (channel.isOpen() && !flushed.isEmpty()) {
                if (left-- == 0) {
                    var unused = channel.eventLoop()
                            .schedule(() -> channel.runOnLoop(() -> flush(flushed)), 0, TimeUnit.NANOSECONDS);
                    return;
                }
                moveFirst(flushed, promises.remove());
            }
        } finally {
            flushing = false;
        }
    }

    /** Writes that waited behind a backlog share its fate, as a blocked send does. Each would wait as long again. */
    void onUndelivered(Undelivered report) {
        FullDestination destination = full.get(report.destination());
        Undelivered.Reason reason = report.reason();
        if (destination != null && reason != Undelivered.Reason.PEER_LOST && reason != Undelivered.Reason.TOO_LARGE) {
            destination.failAll(new UndeliveredException(report.destination(), reason, false, report.detail()));
        }
    }

    /** Fails every write that the socket has not accepted. Netty releases those that are in its buffer. */
    void close() {
        ClosedChannelException closed = new ClosedChannelException();
        List.copyOf(full.values()).forEach(destination -> destination.failAll(closed));
        while (!promises.isEmpty()) {
            promises.remove().tryFailure(closed);
        }
    }

    private void moveFirst(ChannelOutboundBuffer flushed, ChannelPromise promise) {
        boolean sent;
        try {
            sent = promise.setUncancellable() && sendOrWait(flushed.current(), promise);
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            flushed.remove();
            promise.tryFailure(e);
            return;
        }
        flushed.remove();
        if (sent) {
            promise.trySuccess();
        }
    }

    private boolean sendOrWait(Object message, ChannelPromise promise) throws IOException {
        SocketAddress to = destinationOf(message);
        ByteBuf content = contentOf(message);
        FullDestination destination = full.isEmpty() ? null : full.get(to);
        if (destination == null && trySend(content, to)) {
            return true;
        }
        (destination != null ? destination : new FullDestination(to)).add(content, promise);
        return false;
    }

    private SocketAddress destinationOf(Object message) throws SocketException {
        SocketAddress recipient = recipientOf(message);
        SocketAddress peer = socket.getRemoteSocketAddress();
        if (peer != null) {
            if (recipient != null && !recipient.equals(peer)) {
                throw new AlreadyConnectedException();
            }
            return peer;
        }
        if (recipient == null || !channel.isActive()) {
            throw new NotYetConnectedException();
        }
        channel.bindIfUnbound();
        return recipient;
    }

    private boolean trySend(ByteBuf content, SocketAddress to) throws IOException {
        ByteBuffer bytes = content.isDirect() && content.nioBufferCount() == 1
                ? content.internalNioBuffer(content.readerIndex(), content.readableBytes())
                : content.nioBuffer();
        return socket.trySend(bytes, to);
    }

    private int estimateBytes(Object message, ByteBuf content) {
        if (estimator == null) {
            estimator = channel.config().getMessageSizeEstimator().newHandle();
        }
        // The default estimator does not look into an envelope that is not a DatagramPacket.
        return Math.max(0, estimator.size(message instanceof DatagramPacket ? message : content));
    }

    private static @Nullable SocketAddress recipientOf(Object message) {
        if (message instanceof DatagramPacket packet) { // A class is far cheaper to test for than an interface.
            return packet.recipient();
        }
        return !(message instanceof ByteBuf) && message instanceof AddressedEnvelope<?, ?> envelope
                ? envelope.recipient()
                : null;
    }

    private static ByteBuf contentOf(Object message) {
        if (message instanceof DatagramPacket packet) {
            return packet.content();
        } else if (message instanceof ByteBuf content) {
            return content;
        } else if (message instanceof AddressedEnvelope<?, ?> envelope
                && envelope.content() instanceof ByteBuf content) {
            return content;
        }
        throw new UnsupportedOperationException("Unsupported message type "
                + message.getClass().getName() + ": write a DatagramPacket, a ByteBuf or an AddressedEnvelope of one");
    }

    private record WaitingWrite(ByteBuf content, ChannelPromise promise, long chargeBytes) {}

    /** The writes that wait for room at one destination. It is in the map while it has any. */
    private final class FullDestination {
        private final SocketAddress to;
        private final ArrayDeque<WaitingWrite> writes = new ArrayDeque<>();
        private long bytes;

        FullDestination(SocketAddress to) {
            this.to = to;
        }

        /** A destination may hold as much as is still free, so a writer that heeds the water marks is never refused. */
        void add(ByteBuf content, ChannelPromise promise) throws SocketException {
            long limitBytes =
                    Math.max(WAITING_LIMIT_BYTES, 2L * channel.config().getWriteBufferHighWaterMark());
            if (bytes > limitBytes - waitingBytes) {
                throw new SocketException(to + " has no room, and " + bytes + " bytes wait for it already. This"
                        + " datagram was not accepted: write only while the channel isWritable(), or once the last"
                        + " write to that destination has completed");
            }
            WaitingWrite write =
                    new WaitingWrite(content, promise, (long) content.readableBytes() + WRITE_OVERHEAD_BYTES);
            writes.add(write);
            content.retain();
            charge(write.chargeBytes());
            if (writes.size() == 1) {
                full.put(to, this);
                awaitRoom(content);
            }
        }

        /** Only those that wait now, since their listeners may write again. */
        void failAll(IOException cause) {
            for (int left = writes.size(); left > 0 && !writes.isEmpty(); left--) {
                removeFirst().tryFailure(cause);
            }
        }

        private void awaitRoom(ByteBuf content) {
            var unused = socket.whenWritable(to, content.readableBytes())
                    .whenComplete((room, failure) -> channel.runOnLoop(this::sendWhileThereIsRoom));
        }

        private void sendWhileThereIsRoom() {
            for (WaitingWrite write; (write = writes.peek()) != null; ) {
                try {
                    if (!trySend(write.content(), to)) {
                        awaitRoom(write.content());
                        return;
                    }
                } catch (IOException | RuntimeException | OutOfMemoryError e) {
                    removeFirst().tryFailure(e);
                    continue;
                }
                removeFirst().trySuccess();
            }
        }

        /** Leaves everything in order first, since the promise's listeners may write or close. */
        private ChannelPromise removeFirst() {
            WaitingWrite write = writes.remove();
            if (writes.isEmpty()) {
                full.remove(to);
            }
            ReferenceCountUtil.safeRelease(write.content());
            charge(-write.chargeBytes());
            return write.promise();
        }

        private void charge(long changeBytes) {
            bytes += changeBytes;
            waitingBytes += changeBytes;
            pipeline.addPendingBytes(changeBytes);
        }
    }
}
