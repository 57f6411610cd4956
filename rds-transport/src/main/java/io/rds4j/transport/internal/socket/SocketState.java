package io.rds4j.transport.internal.socket;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.core.Timers;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A socket's life as the JDK defines it: unbound, bound, connected, closed. Changes are made under a lock, and
 * the hot paths read volatile fields. It never refers to its {@code RdsSocket}, which may therefore be collected.
 */
public final class SocketState {
    private final OpenNode node;

    private final SocketOptions options = new SocketOptions();
    private final Reports reports;

    private final ReentrantLock lock = new ReentrantLock();
    private volatile @Nullable BoundSocket bound;
    private volatile @Nullable InetSocketAddress remote;
    private volatile boolean closed;
    private volatile int receiveTimeoutMillis;
    private volatile long sendTimeoutNanos;

    /** Something asynchronous that needs a bound socket. */
    private interface Request {
        CompletableFuture<Void> start(BoundSocket socket) throws IOException;
    }

    public SocketState(OpenNode node) {
        this.node = node;

        reports = new Reports(node.transport().log(), node.errors());
        sendTimeoutNanos = node.sendTimeoutNanos();
    }

    public void bind(SocketAddress address) throws SocketException {
        lock.lock();
        try {
            checkOpen();
            if (bound != null) {
                throw new SocketException("Already bound to " + localAddress() + ": open another socket");
            }
            BoundSocket socket = node.bind(Addresses.local(address), reports);
            applyBufferSizes(socket);
            bound = socket;
        } finally {
            lock.unlock();
        }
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
        lock.lock();
        try {
            if (!isClosed()) {
                BoundSocket socket = bindIfUnbound();
                InetSocketAddress peer =
                        Addresses.destination(wanted, socket.address().getAddress());
                socket.connect(peer);
                remote = wanted.getAddress().isAnyLocalAddress() ? peer : wanted;
            }
        } finally {
            lock.unlock();
        }
    }

    public void disconnect() {
        lock.lock();
        try {
            if (!isClosed() && remote != null) {
                requireNonNull(bound).connect(null);
                remote = null;
            }
        } finally {
            lock.unlock();
        }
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
        send(data, offset, length, address, port, true);
    }

    public boolean send(ByteBuffer data, SocketAddress to, boolean wait) throws IOException {
        InetSocketAddress target = Addresses.resolved(to);
        int limit = data.limit();
        int position = data.position();
        boolean accepted = send(data, position, limit - position, target.getAddress(), target.getPort(), wait);
        if (accepted) {
            data.position(limit);
        }
        return accepted;
    }

    public void receive(DatagramPacket packet) throws IOException {
        reader().receive(packet, receiveTimeoutNanos());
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

    /** As with the other futures, {@code owner} is kept from being closed as forgotten while someone waits. */
    public CompletableFuture<Void> whenReadable(Object owner) {
        return future(owner, socket -> socket.reader().whenReadable());
    }

    public CompletableFuture<Void> whenWritable(Object owner, SocketAddress to, int bytes) {
        return future(owner, socket -> socket.writer().whenWritable(to, bytes));
    }

    public CompletableFuture<Void> whenDelivered(Object owner, SocketAddress to) {
        return future(owner, socket -> socket.writer().whenDelivered(to));
    }

    public void flush(long timeoutNanos) throws IOException {
        checkOpen();
        BoundSocket socket = bound;
        if (socket != null) {
            socket.writer().flush(timeoutNanos);
        }
    }

    public long pendingBytes(SocketAddress to) {
        BoundSocket socket = bound;
        return socket == null ? 0 : socket.writer().pendingBytes(to);
    }

    public int cancelSentTo(SocketAddress to) {
        BoundSocket socket = bound;
        return socket == null ? 0 : socket.writer().cancel(to);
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
        lock.lock();
        try {
            checkOpen();
            options.set(option, value);
            BoundSocket socket = bound;
            if (socket != null) {
                applyBufferSizes(socket);
            }
        } finally {
            lock.unlock();
        }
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
        lock.lock();
        try {
            closed = true;
            BoundSocket socket = bound;
            if (socket != null) {
                socket.beginClose();
            }
        } finally {
            lock.unlock();
        }
    }

    public CompletableFuture<Void> closeAsync() {
        beginClose();
        BoundSocket socket = bound;
        return socket != null ? socket.whenClosed() : CompletableFuture.completedFuture(null);
    }

    public void close() {
        beginClose();
        BoundSocket socket = bound;
        if (socket != null) {
            socket.awaitClosed();
        }
    }

    private boolean send(Object data, int offset, int length, InetAddress address, int port, boolean wait)
            throws IOException {
        BoundSocket socket = bindIfUnbound();
        InetSocketAddress peer = remote;
        if (peer != null) {
            checkConnectedSend(socket, peer, address, port);
        }
        return socket.writer().send(data, offset, length, address, port, wait ? sendTimeoutNanos : 0);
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

    BoundSocket bindIfUnbound() throws SocketException {
        BoundSocket socket = bound;
        return socket != null ? socket : bindAnyPort();
    }

    private BoundSocket bindAnyPort() throws SocketException {
        lock.lock();
        try {
            if (bound == null) {
                bind(new InetSocketAddress(0));
            }
            return requireNonNull(bound);
        } finally {
            lock.unlock();
        }
    }

    private void applyBufferSizes(BoundSocket socket) {
        socket.setLimits(options.get(StandardSocketOptions.SO_SNDBUF), options.get(StandardSocketOptions.SO_RCVBUF));
    }

    private void checkOpen() throws SocketException {
        if (isClosed()) {
            throw SocketErrors.closed();
        }
    }
}
