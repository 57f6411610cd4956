package io.rds4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.MaxMessagesRecvByteBufAllocator;
import io.netty.channel.socket.DatagramPacket;
import io.rds4j.Datagram;
import io.rds4j.DatagramHandler;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.PortUnreachableException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Moves datagrams from the socket into the pipeline, in short turns on the event loop. */
final class ChannelReader {
    /** The default of {@code NioDatagramChannel}. */
    static final int DATAGRAMS_PER_READ = 16;

    /** Long enough to spread the cost of the loop's select over many datagrams. */
    private static final long TURN_NANOS = 100_000;

    private final RdsDatagramChannel channel;
    private final RdsSocket socket;
    private final ArrayDeque<DatagramPacket> batch = new ArrayDeque<>();
    private final DatagramHandler copyToBatch = this::copyToBatch;
    private final Runnable turn = this::takeTurn;
    private final Runnable listener = this::onReadable;
    private final PollPolicy pollPolicy = new PollPolicy();

    /** Set from when a turn is asked for until it ends, so that arrivals meanwhile wake no one. */
    private final AtomicBoolean hasTurn = new AtomicBoolean();

    /** False only while the socket's listener is armed. */
    private volatile boolean readable;

    /** What {@code OP_READ} is to a channel on a selector. */
    private volatile boolean wanted;

    /** While it is set the turn does not end, and the socket needs no listener. */
    private boolean polling;

    private @Nullable Future<?> restOfTurn;

    ChannelReader(RdsDatagramChannel channel, RdsSocket socket) {
        this.channel = channel;
        this.socket = socket;
    }

    /** Called once the socket is bound, and again if the channel moves to another loop. */
    void start() throws SocketException {
        socket.onReadable(listener);
    }

    /** The loop that the channel leaves may shut down, and drop what is scheduled on it. */
    void stop() {
        if (restOfTurn != null && restOfTurn.cancel(false)) {
            polling = false;
            hasTurn.set(false);
        }
        restOfTurn = null;
    }

    void resume() {
        if (!wanted) {
            wanted = true;
            askForTurn();
        }
    }

    void pause() {
        wanted = false;
    }

    private void onReadable() {
        readable = true;
        askForTurn();
    }

    private void askForTurn() {
        if (readable && hasTurn.compareAndSet(false, true)) {
            try {
                channel.eventLoop().execute(turn);
            } catch (RejectedExecutionException loopIsGone) {
                hasTurn.set(false);
            }
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Without the yield, a peer on our core waits until we give up.
    private void takeTurn() {
        if (!channel.eventLoop().inEventLoop()) {
            hasTurn.set(false);
            askForTurn();
            return;
        }
        long startNanos = System.nanoTime();
        if (!polling && hasWork() && pollPolicy.shouldBegin(startNanos)) {
            setPolling(true);
        }
        while (hasWork()) {
            boolean found = read();
            long nowNanos = System.nanoTime();
            if (polling && !pollPolicy.shouldGoOn(found, nowNanos)) {
                setPolling(false);
            }
            boolean emptied = !readable;
            if (polling && emptied) {
                readable = true;
                if (pollPolicy.shouldOfferCore(nowNanos)) {
                    Thread.yield();
                }
            }
            if (hasWork() && (emptied || nowNanos - startNanos > TURN_NANOS)) {
                // Unlike a plain task, a scheduled one lets the loop serve its other channels first.
                restOfTurn = channel.eventLoop().schedule(turn, 0, TimeUnit.NANOSECONDS);
                return;
            }
        }
        if (polling) {
            setPolling(false);
        }
        hasTurn.set(false);
        if (hasWork()) {
            askForTurn();
        }
    }

    private void setPolling(boolean nowPolling) {
        polling = nowPolling;
        try {
            socket.onReadable(nowPolling ? null : listener);
        } catch (SocketException closed) {
            readable = true; // The next read finds that out.
        }
    }

    private boolean hasWork() {
        return readable && (wanted || socket.isClosed()) && channel.isOpen() && channel.isRegistered();
    }

    /** Tells whether there was a datagram. */
    private boolean read() {
        if (socket.isClosed()) { // By its node, or by whoever lent it to us.
            channel.unsafe().close(channel.unsafe().voidPromise());
            return false;
        }
        ChannelConfig config = channel.config();
        boolean autoRead = config.isAutoRead();
        Throwable failure = null;
        try {
            poll(autoRead ? datagramsPerRead(config) : 1);
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            // Otherwise the input has ended, and every further poll would say so again.
            readable = socket.isClosed() || e instanceof PortUnreachableException || !(e instanceof IOException);
            polling &= readable;
            failure = e;
        }
        ChannelPipeline pipeline = channel.pipeline();
        boolean found = !batch.isEmpty();
        if (found) {
            if (!autoRead) {
                wanted = false;
            }
            for (DatagramPacket packet; (packet = batch.poll()) != null; ) {
                pipeline.fireChannelRead(packet);
            }
            pipeline.fireChannelReadComplete();
        }
        if (failure != null && !socket.isClosed()) {
            pipeline.fireExceptionCaught(failure);
        }
        return found;
    }

    private void poll(int limit) throws IOException {
        readable = false;
        if (socket.poll(copyToBatch, limit) == limit) {
            readable = true;
        }
    }

    /** The buffer has the datagram's own size, so the allocator's guess cuts nothing. */
    private void copyToBatch(Datagram datagram) {
        ByteBuffer payload = datagram.payload();
        ByteBuf content;
        try {
            content = channel.alloc().ioBuffer(payload.remaining()).writeBytes(payload);
        } catch (OutOfMemoryError allocatorIsShort) {
            content = Unpooled.copiedBuffer(payload); // The datagram has left the socket, and would be lost.
        }
        batch.add(new DatagramPacket(content, channel.localAddress(), datagram.source()));
    }

    private static int datagramsPerRead(ChannelConfig config) {
        return config.getRecvByteBufAllocator() instanceof MaxMessagesRecvByteBufAllocator allocator
                ? allocator.maxMessagesPerRead()
                : DATAGRAMS_PER_READ;
    }
}
