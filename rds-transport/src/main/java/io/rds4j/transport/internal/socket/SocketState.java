package io.rds4j.transport.internal.socket;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.buffer.PerDatagram;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.runtime.StackRoom;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A socket's life as the JDK defines it: unbound, bound, connected, closed. Changes are made in the engine, and
 * the hot paths read volatile fields. It never refers to its {@code RdsSocket}, which may therefore be collected.
 */
public final class SocketState {
    private final OpenNode node;

    private final SocketOptions options = new SocketOptions();
    private final Reports reports;
    private final Object cleanupEntry;

    private volatile @Nullable BoundSocket bound;
    private volatile @Nullable InetSocketAddress remote;
    private volatile boolean closed;
    private volatile int receiveTimeoutMillis;
    private volatile long sendTimeoutNanos;

    /** Something asynchronous that needs a bound socket. */
    private interface Request {
        CompletableFuture<Void> start(BoundSocket socket) throws IOException;
    }

    /** It closes by itself once {@code owner} is unreachable. */
    public SocketState(OpenNode node, Object owner) {
        this.node = node;

        reports = new Reports(node.transport().log(), node.errors());
        sendTimeoutNanos = node.sendTimeoutNanos();
        cleanupEntry = node.transport().cleanup().whenForgotten(owner, this::beginClose);
    }

    public void bind(SocketAddress address) throws SocketException {
        node.transport().dialect().checkBindable();
        bindChecked(address);
    }

    private void bindChecked(SocketAddress address) throws SocketException {
        node.inEngine(() -> {
            checkOpen();
            if (bound != null) {
                throw new SocketException("Already bound to " + localAddress() + ": open another socket");
            }
            BoundSocket socket = node.bind(Addresses.local(address), reports);
            bound = socket;
            applyBufferSizes(socket);
            return socket;
        });
    }

    public boolean isBound() {
        return bound != null;
    }

    /** Null unless the socket is bound and open. */
    public @Nullable InetSocketAddress localAddress() {
        BoundSocket socket = bound;
        return socket == null || isClosed() ? null : socket.address();
    }

    public void connect(@Nullable SocketAddress address) throws SocketException {
        InetSocketAddress wanted = Addresses.resolved(address);
        node.inEngine(() -> {
            if (!isClosed()) {
                BoundSocket socket = bindIfUnbound();
                InetSocketAddress peer =
                        Addresses.destination(wanted, socket.address().getAddress());
                socket.connect(peer);
                remote = wanted.getAddress().isAnyLocalAddress() ? peer : wanted;
            }
            return true;
        });
    }

    public void disconnect() {
        node.transport().runner().run(() -> {
            if (!isClosed() && remote != null) {
                requireNonNull(bound).connect(null);
                remote = null;
            }
        });
    }

    public @Nullable InetSocketAddress remoteAddress() {
        return remote;
    }

    public void send(DatagramPacket packet) throws IOException {
        InetSocketAddress peer = remote;
        byte[] data;
        int offset;
        int length;
        InetAddress address;
        int port;
        // One lock for all five accessors. It is not held while we wait, which would pin a virtual thread.
        synchronized (packet) {
            if (peer != null && packet.getAddress() == null) {
                packet.setSocketAddress(peer);
            }
            data = packet.getData();
            offset = packet.getOffset();
            length = packet.getLength();
            address = packet.getAddress();
            port = packet.getPort();
        }
        if (address == null) {
            checkOpen();
            throw new IllegalArgumentException("The packet has no address: set one, or connect the socket");
        }
        try {
            BoundSocket socket = bindIfUnbound();
            if (peer != null) {
                checkConnectedSend(socket, peer, address, port);
            }
            socket.writer().send(data, offset, length, socket.flows().to(address, port), sendTimeoutNanos);
        } catch (SocketErrors.Interrupted e) {
            throw closeForInterrupt();
        }
    }

    public boolean send(ByteBuffer data, SocketAddress to, boolean wait) throws IOException {
        BoundSocket socket = socketFor(to);
        int limit = data.limit();
        int position = data.position();
        Flow flow = socket.flows().to(to);
        boolean accepted = socket.writer().send(data, position, limit - position, flow, wait ? sendTimeoutNanos : 0);
        if (accepted) {
            data.position(limit);
        }
        return accepted;
    }

    public void send(ByteBuffer[] parts, SocketAddress to) throws IOException {
        BoundSocket socket = socketFor(to);
        long length = 0;
        for (ByteBuffer part : parts) {
            length += part.remaining();
        }
        socket.writer()
                .send(
                        parts,
                        0,
                        (int) Math.min(length, Integer.MAX_VALUE),
                        socket.flows().to(to),
                        sendTimeoutNanos);
        for (ByteBuffer part : parts) {
            part.position(part.limit());
        }
    }

    public CompletableFuture<Void> sendAsync(Object owner, ByteBuffer data, SocketAddress to, long timeToLiveNanos) {
        try {
            return socketFor(to).writer().sendAsync(owner, data, to, timeToLiveNanos);
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    public List<SocketAddress> trySendToAll(ByteBuffer data, Collection<? extends SocketAddress> to)
            throws IOException {
        BoundSocket socket = bindIfUnbound();
        List<SocketAddress> all = new ArrayList<>(to);
        for (int i = 0; remote != null && i < all.size(); i++) {
            socketFor(all.get(i));
        }
        List<SocketAddress> full = socket.writer().trySendToAll(data, all);
        if (full.isEmpty()) {
            data.position(data.limit());
        }
        return full;
    }

    public void shutDownInput() throws SocketException {
        node.requireOwnDialect("shutdownInput", "Linux does not keep a datagram that its receiver turns away");
        node.inEngine(() -> {
            if (!isClosed()) {
                bindIfUnbound().shutDownInput();
            }
            return true;
        });
    }

    public SocketWatch watch(SocketAddress peer, SocketWatch.Listener listener) throws SocketException {
        node.requireOwnDialect("watch", "Linux does not say whether a port is bound");
        BoundSocket socket = bindIfUnbound();
        Target target = socket.flows().targetOf(peer);
        return node.inEngine(() -> {
            checkOpen();
            return new SocketWatch(socket, node.transport().runner(), target, listener);
        });
    }

    public void receive(DatagramPacket packet) throws IOException {
        try {
            reader().receive(packet, receiveTimeoutNanos());
        } catch (SocketErrors.Interrupted e) {
            throw closeForInterrupt();
        }
    }

    public InetSocketAddress receive(ByteBuffer into) throws IOException {
        return reader().receive(into, receiveTimeoutNanos());
    }

    public void receive(Loan loan) throws IOException {
        reader().receive(loan, receiveTimeoutNanos());
    }

    /** Asks {@code loans} for the handler's loan only if there is a datagram, so that an empty poll allocates nothing. */
    public <H> int poll(H handler, Function<H, Loan> loans, int limit) throws IOException {
        return reader().poll(handler, loans, limit);
    }

    public void onReadable(@Nullable Runnable listener) throws SocketException {
        reader().onReadable(listener);
    }

    /** As with the other futures, {@code owner} is kept from being closed as forgotten while someone waits. */
    public CompletableFuture<Void> whenReadable(Object owner) {
        return future(owner, socket -> socket.reader().whenReadable());
    }

    public CompletableFuture<Void> whenWritable(Object owner, SocketAddress to, int bytes) {
        return future(owner, socket -> socket.writer().whenWritable(to, bytes));
    }

    public CompletableFuture<Void> whenDelivered(Object owner, SocketAddress to) {
        return future(owner, socket -> socket.deliveries().whenDelivered(to));
    }

    public void flush(long timeoutNanos) throws IOException {
        checkOpen();
        BoundSocket socket = bound;
        if (socket != null) {
            socket.deliveries().flush(timeoutNanos);
        }
    }

    public long pendingBytes(SocketAddress to) {
        StackRoom.requireForQueues();
        BoundSocket socket = bound;
        return socket == null ? 0 : socket.deliveries().pendingBytes(to);
    }

    public int cancelSentTo(SocketAddress to) {
        BoundSocket socket = bound;
        return socket == null ? 0 : socket.deliveries().cancel(to);
    }

    private CompletableFuture<Void> future(Object owner, Request request) {
        try {
            CompletableFuture<Void> future = request.start(bindIfUnbound());
            AtomicReference<@Nullable Object> keptAlive = new AtomicReference<>(owner);
            Futures.afterwards(future, () -> keptAlive.set(null));
            return future;
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    public void onUndelivered(Reports.@Nullable Listener listener) {
        reports.setListener(listener);
    }

    public void setSendTimeoutNanos(long nanos) {
        sendTimeoutNanos = nanos;
    }

    public void setReceiveTimeoutMillis(int millis) throws SocketException {
        checkOpen();
        if (millis < 0) {
            throw new IllegalArgumentException("The timeout is " + millis + ": use 0 for none");
        }
        receiveTimeoutMillis = millis;
    }

    public int receiveTimeoutMillis() throws SocketException {
        checkOpen();
        return receiveTimeoutMillis;
    }

    private long receiveTimeoutNanos() {
        int millis = receiveTimeoutMillis;
        return millis == 0 ? Timers.NEVER : millis * 1_000_000L;
    }

    public <T> void setOption(SocketOption<T> option, T value) throws SocketException {
        node.inEngine(() -> {
            checkOpen();
            options.set(option, value);
            BoundSocket socket = bound;
            if (socket != null) {
                applyBufferSizes(socket);
            }
            return true;
        });
    }

    public <T> T option(SocketOption<T> option) throws SocketException {
        checkOpen();
        return options.get(option);
    }

    public boolean isClosed() {
        BoundSocket socket = bound;
        return closed || (socket != null && socket.isClosed());
    }

    /** Closes without waiting. */
    public void beginClose() {
        node.transport().runner().run(() -> {
            BoundSocket socket = bound;
            if (socket != null) {
                socket.beginClose();
            }
            closed = true;
            node.transport().cleanup().cancel(cleanupEntry);
        });
    }

    public CompletableFuture<Void> closeAsync() {
        beginClose();
        BoundSocket socket = bound;
        if (socket == null) {
            return CompletableFuture.completedFuture(null);
        }
        socket.awaitPortFreed();
        return socket.whenClosed();
    }

    /** As the JDK specifies for its own methods. */
    private SocketException closeForInterrupt() {
        CompletableFuture<Void> unused = closeAsync();
        return new SocketException("Closed by interrupt");
    }

    public void close() {
        beginClose();
        BoundSocket socket = bound;
        if (socket != null) {
            socket.awaitClosed();
        }
    }

    /** The bound socket, if it may send to {@code to}. */
    @PerDatagram
    private BoundSocket socketFor(SocketAddress to) throws SocketException {
        BoundSocket socket = bindIfUnbound();
        InetSocketAddress peer = remote;
        if (peer != null) {
            InetSocketAddress shown = Addresses.resolved(to instanceof Target sender ? sender.address() : to);
            checkConnectedSend(socket, peer, shown.getAddress(), shown.getPort());
        }
        return socket;
    }

    private void checkConnectedSend(BoundSocket socket, InetSocketAddress peer, InetAddress address, int port)
            throws SocketException {
        if (port != peer.getPort() || !(address.equals(peer.getAddress()) || address.isAnyLocalAddress())) {
            checkOpen();
            throw new IllegalArgumentException("The socket is connected to " + peer + ", so it cannot send to "
                    + address + ":" + port + ": disconnect it first");
        }
        socket.throwPendingError();
    }

    private SocketReader reader() throws SocketException {
        return bindIfUnbound().reader();
    }

    OpenNode node() {
        return node;
    }

    /** The way to the queues, and so the place to make sure of the stack. */
    BoundSocket bindIfUnbound() throws SocketException {
        StackRoom.requireForQueues();
        BoundSocket socket = bound;
        return socket != null ? socket : bindAnyPort();
    }

    private BoundSocket bindAnyPort() throws SocketException {
        node.transport().dialect().checkBindable();
        return node.inEngine(() -> {
            if (bound == null) {
                bindChecked(new InetSocketAddress(0));
            }
            return requireNonNull(bound);
        });
    }

    private void applyBufferSizes(BoundSocket socket) {
        socket.setLimits(options.get(StandardSocketOptions.SO_SNDBUF), options.get(StandardSocketOptions.SO_RCVBUF));
    }

    private void checkOpen() throws SocketException {
        if (isClosed()) {
            throw node.socketClosed();
        }
    }
}
