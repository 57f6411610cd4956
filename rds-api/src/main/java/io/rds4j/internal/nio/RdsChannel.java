package io.rds4j.internal.nio;

import static java.util.Objects.requireNonNull;

import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.MembershipKey;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.SelectionKey;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.nio.channels.spi.SelectorProvider;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A channel's states, checks and exceptions as the JDK defines them. One thread reads at a time, and any may write. */
public final class RdsChannel extends DatagramChannel {
    private final RdsSocket socket = new RdsSocket(null);
    private final Set<RdsSelector> selectors = new CopyOnWriteArraySet<>();
    private final Arrivals arrivals = new Arrivals(socket, this::signalSelectors);
    private final Room room = new Room(socket, this::signalSelectors);
    private final InterruptibleWaits waits = new InterruptibleWaits(this, socket);
    private final DatagramSocket view = new ChannelSocket(this, socket);
    private final boolean onlyIpv4;

    /** Held to receive, and by whatever must wait until a receive is over. Taken before {@link #stateLock}. */
    private final ReentrantLock readLock = new ReentrantLock();

    private final ReentrantLock stateLock = new ReentrantLock();

    public RdsChannel(SelectorProvider provider, boolean onlyIpv4) throws SocketException {
        super(provider);
        this.onlyIpv4 = onlyIpv4;
        socket.setBroadcast(false); // The default of a channel, unlike that of a socket.
    }

    @Override
    public DatagramChannel bind(@Nullable SocketAddress address) throws IOException {
        stateLock.lock();
        try {
            checkOpen();
            if (socket.isBound()) {
                throw new AlreadyBoundException();
            }
            socket.bind(address == null ? null : checked(address));
            arrivals.onBound();
            return this;
        } catch (SocketException e) {
            throw closedOr(e);
        } finally {
            stateLock.unlock();
        }
    }

    @Override
    public DatagramChannel connect(SocketAddress address) throws IOException {
        connect(address, false);
        return this;
    }

    @Override
    public DatagramChannel disconnect() {
        socket.disconnect();
        return this;
    }

    @Override
    public boolean isConnected() {
        return isOpen() && socket.isConnected();
    }

    @Override
    public @Nullable SocketAddress getLocalAddress() throws IOException {
        checkOpen();
        return localAddress();
    }

    @Override
    public @Nullable SocketAddress getRemoteAddress() throws IOException {
        checkOpen();
        return socket.getRemoteSocketAddress();
    }

    @Override
    public @Nullable SocketAddress receive(ByteBuffer into) throws IOException {
        return receive(new ByteBuffer[] {into});
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        return (int) read(new ByteBuffer[] {into}, 0, 1);
    }

    @Override
    public long read(ByteBuffer[] buffers, int offset, int length) throws IOException {
        ByteBuffer[] parts = range(buffers, offset, length);
        long roomBytes = remaining(parts);
        peer();
        if (roomBytes > 0) {
            receive(parts);
        }
        return roomBytes - remaining(parts);
    }

    @Override
    public int send(ByteBuffer data, SocketAddress to) throws IOException {
        int bytes = data.remaining();
        checked(to);
        checkOpen();
        SocketAddress peer = socket.getRemoteSocketAddress();
        if (peer != null && !peer.equals(to)) {
            throw new AlreadyConnectedException();
        }
        bindIfUnbound();
        try {
            if (!isBlocking()) {
                return room.trySend(data, to) ? bytes : 0;
            }
            waits.send(data, to);
            return bytes;
        } catch (SocketException e) {
            throw closedOr(e);
        }
    }

    @Override
    public int write(ByteBuffer data) throws IOException {
        requireNonNull(data);
        return send(data, peer());
    }

    @Override
    public long write(ByteBuffer[] buffers, int offset, int length) throws IOException {
        ByteBuffer[] parts = range(buffers, offset, length);
        ByteBuffer whole = ByteBuffer.allocate(Math.toIntExact(remaining(parts)));
        for (ByteBuffer part : parts) {
            whole.put(part.duplicate());
        }
        int bytes = write(whole.flip());
        if (bytes > 0) {
            for (ByteBuffer part : parts) {
                part.position(part.limit());
            }
        }
        return bytes;
    }

    @Override
    public DatagramSocket socket() {
        return view;
    }

    @Override
    public <T> DatagramChannel setOption(SocketOption<T> option, T value) throws IOException {
        socket.setOption(option, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        return socket.getOption(option);
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return socket.supportedOptions();
    }

    @Override
    public MembershipKey join(InetAddress group, NetworkInterface via) {
        throw new UnsupportedOperationException("rds4j has no multicast, so it cannot join " + group
                + ": send to each peer, or keep a channel from DatagramChannel.open() for this traffic");
    }

    @Override
    public MembershipKey join(InetAddress group, NetworkInterface via, InetAddress source) {
        return join(group, via);
    }

    @Override
    public String toString() {
        return "DatagramChannel[" + socket + "]";
    }

    /** Never waits, since an event loop or an interrupt may be what closes. */
    @Override
    protected void implCloseSelectableChannel() {
        var unused = socket.closeAsync();
    }

    @Override
    @SuppressWarnings("LockNotBeforeTry") // Nothing runs under the lock.
    protected void implConfigureBlocking(boolean blocking) {
        readLock.lock(); // A receive that blocks must be over before a selector can look.
        readLock.unlock();
    }

    @Nullable
    InetSocketAddress localAddress() {
        InetSocketAddress local = (InetSocketAddress) socket.getLocalSocketAddress();
        return onlyIpv4 && local != null && local.getAddress().isAnyLocalAddress()
                ? new InetSocketAddress("0.0.0.0", local.getPort())
                : local;
    }

    /** A channel's {@code socket()} may connect again without disconnecting. */
    void connect(SocketAddress address, boolean evenIfConnected) throws IOException {
        checked(address);
        readLock.lock();
        try {
            checkOpen();
            if (socket.isConnected() && !evenIfConnected) {
                throw new AlreadyConnectedException();
            }
            bindIfUnbound();
            socket.connect(address);

        } finally {
            readLock.unlock();
        }
    }

    void receive(DatagramPacket packet, int timeoutMillis) throws IOException {
        readLock.lock();
        try {
            checkBlocking();
            bindIfUnbound();
            waits.receive(() -> socket.receive(packet), timeoutMillis);
        } finally {
            readLock.unlock();
        }
    }

    void checkBlocking() throws IOException {
        checkOpen();
        if (!isBlocking()) {
            throw new IllegalBlockingModeException();
        }
    }

    /** Which of these operations can be done now. A selector that is told of none is signalled when that changes. */
    int readyOps(int interestOps) {
        return ((interestOps & SelectionKey.OP_READ) != 0 && isReadable() ? SelectionKey.OP_READ : 0)
                | ((interestOps & SelectionKey.OP_WRITE) != 0 && room.isWorthTrying() ? SelectionKey.OP_WRITE : 0);
    }

    Room room() {
        return room;
    }

    Set<RdsSelector> selectors() {
        return selectors;
    }

    private boolean isReadable() {
        // A selector must not wait for a receive. That one may leave datagrams behind, so the answer has to be yes.
        if (!readLock.tryLock()) {
            return true;
        }
        try {
            return arrivals.lookAhead();
        } finally {
            readLock.unlock();
        }
    }

    private @Nullable SocketAddress receive(ByteBuffer[] parts) throws IOException {
        for (ByteBuffer part : parts) {
            if (part.isReadOnly()) {
                throw new IllegalArgumentException("The buffer is read-only: pass one that can be written");
            }
        }
        readLock.lock();
        try {
            checkOpen();
            bindIfUnbound();
            if (isBlocking()) {
                waits.receive(() -> arrivals.await(parts), 0);
            } else if (!arrivals.poll(parts)) {
                return null;
            }
            return arrivals.lastSource();
        } catch (SocketException e) {
            throw closedOr(e);
        } finally {
            readLock.unlock();
        }
    }

    private void bindIfUnbound() throws IOException {
        if (!socket.isBound()) {
            try {
                bind(null);
            } catch (AlreadyBoundException anotherThreadWasQuicker) {
                // Which is as good.
            }
        }
    }

    private SocketAddress peer() throws IOException {
        SocketAddress peer = getRemoteAddress();
        if (peer == null) {
            throw new NotYetConnectedException();
        }
        return peer;
    }

    private SocketAddress checked(SocketAddress address) {
        if (!(requireNonNull(address) instanceof InetSocketAddress inet)) {
            throw new UnsupportedAddressTypeException();
        } else if (inet.isUnresolved()) {
            throw new UnresolvedAddressException();
        } else if (onlyIpv4 && !(inet.getAddress() instanceof Inet4Address)) {
            throw new UnsupportedAddressTypeException();
        }
        return address;
    }

    /** The socket also closes with its node, and takes the channel along. */
    private void checkOpen() throws IOException {
        if (!isOpen() || socket.isClosed()) {
            close();
            throw new ClosedChannelException();
        }
    }

    private SocketException closedOr(SocketException failure) throws IOException {
        checkOpen();
        return failure;
    }

    private void signalSelectors() {
        selectors.forEach(RdsSelector::signal);
    }

    private static ByteBuffer[] range(ByteBuffer[] buffers, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, buffers.length);
        return Arrays.copyOfRange(buffers, offset, offset + length);
    }

    private static long remaining(ByteBuffer[] parts) {
        long bytes = 0;
        for (ByteBuffer part : parts) {
            bytes += part.remaining();
        }
        return bytes;
    }
}
