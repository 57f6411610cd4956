package io.rds4j.tools.internal.stress;

import io.rds4j.Datagram;
import io.rds4j.DatagramHandler;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A socket and the thread that runs its exchanges, one with each of the peer's tasks. */
final class Task implements DatagramHandler {
    private static final int POLL_LIMIT = 256;
    private static final int IDLE_MILLIS = 100;
    private static final int NO_ROOM_MILLIS = 1;

    /** More than the library charges for a datagram besides its payload. */
    private static final int OVERHEAD_BYTES = 256;

    private final RdsSocket socket;
    private final List<Exchange> exchanges = new ArrayList<>();
    private final int firstPeerPort;
    private final Thread thread;
    private volatile boolean requesting;
    private volatile boolean drained;
    private volatile boolean stopped;
    private volatile @Nullable IOException failure;

    Task(RdsNode node, Control control, int index, Tally tally) throws IOException {
        Plan plan = control.plan();
        InetSocketAddress address = control.ownTask(index);
        try {
            socket = node.bind(address);
        } catch (IOException cause) {
            throw new IOException(
                    "cannot bind " + address + " (" + cause.getMessage() + "): if it is in use, choose another -p",
                    cause);
        }
        long windowBytes = (long) plan.depth() * (plan.requestBytes() + plan.ackBytes() + 2 * OVERHEAD_BYTES);
        socket.setSendBufferSize(atLeast(socket.getSendBufferSize(), windowBytes));
        socket.setReceiveBufferSize(atLeast(socket.getReceiveBufferSize(), 2 * windowBytes * plan.tasks()));
        socket.onUndelivered(lost -> fail(new IOException("a message to " + lost.destination() + " was given up ("
                + lost.reason() + "): try 'rds ping' to that address, which says why")));
        StressMessage request = new StressMessage(StressMessage.REQUEST, plan.requestBytes());
        StressMessage ack = new StressMessage(StressMessage.ACK, plan.ackBytes());
        for (int peer = 0; peer < plan.tasks(); peer++) {
            InetSocketAddress to = control.peerTask(peer);
            Transfers transfers = plan.remoteBytes() == 0 ? null : new Transfers(node, socket, to, plan, tally);
            exchanges.add(new Exchange(plan, address, to, request, ack, transfers, tally));
        }
        firstPeerPort = control.peerTask(0).getPort();
        requesting = control.isActive() || !plan.oneWay();
        thread = new Thread(this::run, "rds-stress-" + index);
        thread.setDaemon(true);
    }

    @Override
    public void onDatagram(Datagram datagram) throws IOException {
        ByteBuffer message = datagram.payload();
        int peer = message.remaining() < StressMessage.HEADER_BYTES
                ? -1
                : StressMessage.sourcePortOf(message) - firstPeerPort;
        if (peer < 0 || peer >= exchanges.size()) {
            throw new IOException(datagram.source() + " sent something that is not of this run: choose another -p");
        }
        exchanges.get(peer).onMessage(message);
    }

    void start() {
        thread.start();
    }

    void stopRequesting() {
        requesting = false;
    }

    /** Whether it has stopped requesting, and every request has been answered. */
    boolean isDrained() {
        return drained;
    }

    void throwIfFailed() throws IOException {
        IOException thrown = failure;
        if (thrown != null) {
            throw thrown;
        }
    }

    void stop() {
        stopped = true;
    }

    /** The peer reads no more, so there is nothing to linger for. */
    void close() {
        exchanges.forEach(exchange -> socket.cancelSentTo(exchange.peer()));
        socket.close();
    }

    private void run() {
        try {
            while (!stopped) {
                boolean mayRequest = requesting;
                boolean hasRoom = true;
                boolean answered = true;
                for (Exchange exchange : exchanges) {
                    hasRoom &= exchange.sendWhatIsDue(socket, mayRequest);
                    answered &= exchange.isAnswered();
                }
                if (answered && !mayRequest) {
                    drained = true;
                }
                if (socket.poll(this, POLL_LIMIT) == 0) {
                    awaitWork(hasRoom);
                }
            }
        } catch (IOException thrown) {
            fail(thrown);
        } catch (RuntimeException | OutOfMemoryError thrown) {
            fail(new IOException("a task failed with " + thrown + ": if it is memory, lower -D, -q, -t or -d", thrown));
        }
    }

    /** A send never waits: two sides that both waited for room, and so did not read, would wait for ever. */
    private void awaitWork(boolean hasRoom) throws IOException {
        for (Exchange exchange : exchanges) {
            CompletableFuture<?> transfer = exchange.awaitedTransfer();
            if (transfer != null && hasRoom) {
                transfer.handle((result, thrown) -> true)
                        .completeOnTimeout(false, IDLE_MILLIS, TimeUnit.MILLISECONDS)
                        .join();
                return;
            }
        }
        socket.setSoTimeout(hasRoom ? IDLE_MILLIS : NO_ROOM_MILLIS);
        try {
            socket.receive(this);
        } catch (SocketTimeoutException nothingCame) {
            // Time to look at the flags, and for room.
        }
    }

    private void fail(IOException thrown) {
        if (failure == null) {
            failure = thrown;
        }
    }

    private static int atLeast(int present, long wanted) {
        return (int) Math.max(present, Math.min(wanted, Integer.MAX_VALUE / 2));
    }
}
