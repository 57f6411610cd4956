package io.rds4j;

import static java.util.Objects.requireNonNull;

import io.rds4j.internal.Durations;
import io.rds4j.internal.InertSocketImpl;
import io.rds4j.internal.LentDatagram;
import io.rds4j.internal.PublicPeerRegion;
import io.rds4j.internal.Report;
import io.rds4j.transport.internal.socket.Addresses;
import io.rds4j.transport.internal.socket.SocketErrors;
import io.rds4j.transport.internal.socket.SocketOptions;
import io.rds4j.transport.internal.socket.SocketState;
import io.rds4j.transport.internal.socket.SocketWatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ref.Reference;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.DatagramChannel;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A {@link DatagramSocket} that loses nothing in silence. Replace {@code new DatagramSocket(port)} with {@code new
 * RdsSocket(port)} at both ends.
 *
 * <p>From one socket to one destination, datagrams arrive once, whole and in order, across any number of broken links.
 * Once {@code send} has returned, a datagram is either delivered to the destination socket or {@linkplain
 * #onUndelivered reported}. If {@code send} throws, nothing was accepted.
 *
 * <p>What differs from UDP: {@code send} waits while the destination's backlog is full; {@code close} lingers until
 * what was sent has arrived; port N is TCP port N; and there is no multicast or broadcast.
 *
 * <p>Every method may be called from any thread, beside any other. Interrupting a virtual thread that waits in {@code
 * send(DatagramPacket)} or {@code receive(DatagramPacket)} closes the socket, as the JDK specifies. In the methods that
 * this class adds it throws {@link java.io.InterruptedIOException}, and the socket stays open.
 *
 * <p>An address to send to or to watch may be {@linkplain InetSocketAddress#createUnresolved unresolved}. Its name is
 * then looked up whenever a link is needed, and what has not been delivered follows it to its new address.
 *
 * <p>Listeners and futures run one at a time per socket, on a thread of the library's that does no I/O. {@link
 * #whenReadable} and {@link #whenWritable} take turns only with each other, so a listener that blocks does not delay them.
 */
public final class RdsSocket extends DatagramSocket {
    /** Keeps the node from being closed as forgotten while this socket is in use. */
    @SuppressWarnings("UnusedVariable")
    private final RdsNode node;

    private final SocketState state;

    /** Binds a free port on every local address. */
    public RdsSocket() throws SocketException {
        this(new InetSocketAddress(0));
    }

    /** Binds {@code port} on every local address. */
    public RdsSocket(int port) throws SocketException {
        this(port, null);
    }

    /** Binds {@code port} on {@code address}, or on every local address if that is null. */
    public RdsSocket(int port, @Nullable InetAddress address) throws SocketException {
        this(new InetSocketAddress(address, port));
    }

    /** Binds {@code address}, or stays unbound if that is null. */
    public RdsSocket(@Nullable SocketAddress address) throws SocketException {
        this(sharedNode(), address);
    }

    private RdsSocket(RdsNode node, @Nullable SocketAddress address) throws SocketException {
        super(new InertSocketImpl());
        this.node = node;
        state = new SocketState(node.internal(), this);
        if (address != null) {
            state.bind(address);
        }
    }

    static RdsSocket open(RdsNode node, @Nullable SocketAddress address) throws SocketException {
        return new RdsSocket(node, address != null ? address : new InetSocketAddress(0));
    }

    /**
     * Accepts a copy of the packet's data for delivery, and waits for room if it must.
     *
     * @throws SocketTimeoutException if the {@linkplain #setSendTimeout send timeout} passes first
     * @throws UndeliveredException if the backlog that it waited behind was given up
     */
    @Override
    public void send(DatagramPacket packet) throws IOException {
        try {
            state.send(packet);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Like {@link #send(DatagramPacket)}, for the buffer's remaining bytes. Its position moves only on success. */
    public void send(ByteBuffer data, SocketAddress to) throws IOException {
        try {
            state.send(data, to, true);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Like {@link #send(ByteBuffer, SocketAddress)}, but never waits: it returns false if there is no room. */
    public boolean trySend(ByteBuffer data, SocketAddress to) throws IOException {
        try {
            return state.send(data, to, false);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Like {@link #send(ByteBuffer, SocketAddress)}, for one datagram made of what remains in each of the parts. */
    public void send(ByteBuffer[] parts, SocketAddress to) throws IOException {
        try {
            state.send(parts, to);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /**
     * Sends without ever waiting, and tells this one datagram's fate. Without room it waits its turn, in order with the
     * other sends to that address. The buffer is the library's until the future ends, and its position moves if the
     * datagram was delivered.
     *
     * <p>The future completes when the datagram is delivered, or fails with an {@link UndeliveredException}: {@code
     * TIMED_OUT} when its time to live or the node's delivery timeout ends, {@code REJECTED} at once if 4,096 sends to
     * that address are waiting already. The {@linkplain #onUndelivered listener} does not hear of it as well.
     *
     * <p>Cancelling the future withdraws the datagram. If it has left, {@code cancel} returns false and the future goes
     * on to tell its fate. Neither this nor the time to live touches the datagrams around it.
     */
    public CompletableFuture<Void> sendAsync(ByteBuffer data, SocketAddress to, Duration timeToLive) {
        long nanos = Durations.toNanos(timeToLive, "time to live");
        if (nanos == 0) {
            throw new IllegalArgumentException("The time to live is zero: pass how long the datagram is worth sending");
        }
        return state.sendAsync(this, data, to, nanos);
    }

    /**
     * Sends one datagram to each of several destinations without ever waiting, and returns those that had no room. Each
     * of the others gets the usual order and fate. They share one copy of a large datagram. The buffer's position moves
     * only if all had room, so the call can be repeated for those that had none.
     */
    public List<SocketAddress> trySendToAll(ByteBuffer data, Collection<? extends SocketAddress> to)
            throws IOException {
        try {
            return state.trySendToAll(data, to);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /**
     * Takes no more datagrams. Those that are queued can still be read, and after them {@code receive} and {@code poll}
     * throw a {@link SocketException} that says that the input has ended. Senders keep what they have not delivered for
     * the port's next owner, so a restart drops nothing. The socket can still send.
     *
     * @throws UnsupportedOperationException if the node's transport is one of Linux's
     */
    public void shutdownInput() {
        try {
            state.shutDownInput();
        } catch (SocketException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Tells the listener whether a socket is bound at {@code peer} and its node answers: first the present state, then
     * each change. A restart is down with the old node and then up with the new. A broken link that resumes is no event.
     *
     * @throws IllegalStateException if this socket has 65,536 watches
     * @throws UncheckedIOException if this socket is closed, or nothing can be sent to that address
     * @throws UnsupportedOperationException if the node's transport is one of Linux's
     */
    public Watch watch(SocketAddress peer, Consumer<PeerEvent> listener) {
        requireNonNull(listener);
        try {
            SocketWatch watch = state.watch(
                    peer,
                    (up, peerNode, name, detail) -> listener.accept(new PeerChange(up, peer, peerNode, name, detail)));
            return () -> {
                try {
                    watch.close();
                } finally {
                    Reference.reachabilityFence(this);
                }
            };
        } catch (SocketException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits for a datagram. As with UDP, one that is too long for the packet is cut, and the rest is discarded. */
    @Override
    public void receive(DatagramPacket packet) throws IOException {
        try {
            state.receive(requireNonNull(packet));
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /**
     * Waits for a datagram, puts it into the buffer and returns its source.
     *
     * @throws SocketException naming the size needed, if the buffer has too little room; the datagram stays queued
     */
    public InetSocketAddress receive(ByteBuffer into) throws IOException {
        try {
            return state.receive(into);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Waits for a datagram of any size, and lends it to the handler. */
    public void receive(DatagramHandler handler) throws IOException {
        try {
            state.receive(new LentDatagram(requireNonNull(handler)));
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Lends the handler up to {@code limit} datagrams without waiting, and returns how many. */
    public int poll(DatagramHandler handler, int limit) throws IOException {
        try {
            return state.poll(requireNonNull(handler), LentDatagram::new, limit);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /**
     * Sets the listener that wakes an event loop, or removes it if that is null. It runs once when {@link #poll} has a
     * datagram to lend or an exception to throw, which may be at once, and then not again until a poll has returned less
     * than its limit. Nothing is allocated for a call. An unbound socket is bound to a free port.
     *
     * <p>It runs on whichever thread moved the datagram, with no lock held, and perhaps beside an earlier call. That
     * thread serves the whole node, so the listener should only wake the thread that polls.
     */
    public void onReadable(@Nullable Runnable listener) throws SocketException {
        state.onReadable(listener);
    }

    /** Completes when there is a datagram to receive, and fails if the socket closes first. */
    public CompletableFuture<Void> whenReadable() {
        return state.whenReadable(this);
    }

    /** Completes when there is room to send {@code bytes} to {@code to}, and fails if the socket closes first. */
    public CompletableFuture<Void> whenWritable(SocketAddress to, int bytes) {
        return state.whenWritable(this, to, bytes);
    }

    /**
     * Completes when all that was sent to {@code to} before this call has met its fate. It fails with an {@link
     * UndeliveredException} if any of it was reported, however long ago, unless an earlier such call or flush said so.
     */
    public CompletableFuture<Void> whenDelivered(SocketAddress to) {
        return state.whenDelivered(this, to);
    }

    /**
     * Waits until all that was sent before this call has met its fate. It is never needed to get datagrams moving.
     *
     * @throws UndeliveredException if any of it was reported, however long ago, unless an earlier flush or {@link
     *     #whenDelivered} said so
     * @throws SocketTimeoutException if the time passes first, which cancels nothing
     */
    public void flush(Duration timeout) throws IOException {
        try {
            state.flush(Durations.toNanos(timeout, "timeout"));
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** The bytes sent to {@code to} that are neither acknowledged nor reported, counting 16 more per datagram. */
    public long pendingBytes(SocketAddress to) {
        return state.pendingBytes(to);
    }

    /** Gives up on all that is pending for {@code to}, reports it, and returns how many datagrams that was. */
    public int cancelSentTo(SocketAddress to) {
        return state.cancelSentTo(to);
    }

    /**
     * The memory that {@code key} opens at the node of the socket {@code owner}. Nothing is sent or checked until the
     * first operation. Closing this socket, or {@link #cancelSentTo}, gives up the operations that are pending.
     *
     * @throws SocketException if the socket is closed, or its transport is {@link Transport#LINUX_TCP}
     */
    public RemoteRegion remoteRegion(SocketAddress owner, MemoryKey key) throws SocketException {
        return new PublicPeerRegion(this, state, owner, key);
    }

    /** Sets the listener for datagrams that are given up. Without one they are counted and logged. */
    public void onUndelivered(@Nullable Consumer<Undelivered> listener) {
        state.onUndelivered(Report.to(listener));
    }

    /** How long {@code send} may wait for room. Zero, the default, means for as long as it takes. */
    public void setSendTimeout(Duration timeout) {
        state.setSendTimeoutNanos(Durations.toTimeoutNanos(timeout, "timeout"));
    }

    /** Closes the socket at once, and waits up to the node's linger time for what was sent. The rest is reported. */
    @Override
    public void close() {
        state.close();
    }

    /** Like {@link #close}, without the linger: the port is free when it returns. The future completes after the last report. */
    public CompletableFuture<Void> closeAsync() {
        return state.closeAsync();
    }

    @Override
    public boolean isClosed() {
        return state.isClosed();
    }

    @Override
    public void bind(@Nullable SocketAddress address) throws SocketException {
        state.bind(address != null ? address : new InetSocketAddress(0));
    }

    @Override
    public boolean isBound() {
        return state.isBound();
    }

    @Override
    public @Nullable SocketAddress getLocalSocketAddress() {
        return state.localAddress();
    }

    @Override
    public @Nullable InetAddress getLocalAddress() {
        InetSocketAddress local = state.localAddress();
        return isClosed() ? null : (local != null ? local : new InetSocketAddress(0)).getAddress();
    }

    @Override
    public int getLocalPort() {
        InetSocketAddress local = state.localAddress();
        return local != null ? local.getPort() : isClosed() ? -1 : 0;
    }

    /** As with UDP, discards what is queued, and from now on whatever comes from elsewhere. */
    @Override
    public void connect(SocketAddress address) throws SocketException {
        state.connect(address);
    }

    @Override
    public void connect(InetAddress address, int port) {
        if (address == null) {
            throw new IllegalArgumentException("The address to connect to is null");
        }
        try {
            connect(new InetSocketAddress(address, port));
        } catch (SocketException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void disconnect() {
        state.disconnect();
    }

    @Override
    public boolean isConnected() {
        return state.remoteAddress() != null;
    }

    @Override
    public @Nullable SocketAddress getRemoteSocketAddress() {
        return state.remoteAddress();
    }

    @Override
    public @Nullable InetAddress getInetAddress() {
        InetSocketAddress remote = state.remoteAddress();
        return remote != null ? remote.getAddress() : null;
    }

    @Override
    public int getPort() {
        InetSocketAddress remote = state.remoteAddress();
        return remote != null ? remote.getPort() : -1;
    }

    @Override
    public void setSoTimeout(int millis) throws SocketException {
        state.setReceiveTimeoutMillis(millis);
    }

    @Override
    public int getSoTimeout() throws SocketException {
        return state.receiveTimeoutMillis();
    }

    /** Sets how many unacknowledged bytes each destination may have. The default is 2 MiB, and the least 64 KiB. */
    @Override
    public void setSendBufferSize(int bytes) throws SocketException {
        state.setOption(StandardSocketOptions.SO_SNDBUF, bytes);
    }

    @Override
    public int getSendBufferSize() throws SocketException {
        return state.option(StandardSocketOptions.SO_SNDBUF);
    }

    /** Sets how much may be queued before senders are paused. The default is 4 MiB, and the least 64 KiB. */
    @Override
    public void setReceiveBufferSize(int bytes) throws SocketException {
        state.setOption(StandardSocketOptions.SO_RCVBUF, bytes);
    }

    @Override
    public int getReceiveBufferSize() throws SocketException {
        return state.option(StandardSocketOptions.SO_RCVBUF);
    }

    /** Remembered, and without effect: two sockets never share an address. */
    @Override
    public void setReuseAddress(boolean on) throws SocketException {
        state.setOption(StandardSocketOptions.SO_REUSEADDR, on);
    }

    @Override
    public boolean getReuseAddress() throws SocketException {
        return state.option(StandardSocketOptions.SO_REUSEADDR);
    }

    /** Remembered, and without effect. */
    @Override
    public void setBroadcast(boolean on) throws SocketException {
        state.setOption(StandardSocketOptions.SO_BROADCAST, on);
    }

    @Override
    public boolean getBroadcast() throws SocketException {
        return state.option(StandardSocketOptions.SO_BROADCAST);
    }

    /** Remembered, and without effect: a link carries many sockets. */
    @Override
    public void setTrafficClass(int trafficClass) throws SocketException {
        state.setOption(StandardSocketOptions.IP_TOS, trafficClass);
    }

    @Override
    public int getTrafficClass() throws SocketException {
        return state.option(StandardSocketOptions.IP_TOS);
    }

    @Override
    public <T> DatagramSocket setOption(SocketOption<T> option, T value) throws IOException {
        checkOptionAccess(option);
        state.setOption(option, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        checkOptionAccess(option);
        return state.option(option);
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return SocketOptions.supported();
    }

    /** Always null. {@link #whenReadable} and {@link #whenWritable} serve an event loop. */
    @Override
    public @Nullable DatagramChannel getChannel() {
        return null;
    }

    /** Always fails: rds4j is unicast. */
    @Override
    public void joinGroup(SocketAddress group, @Nullable NetworkInterface networkInterface) throws IOException {
        throw Addresses.notUnicast(group);
    }

    /** Always fails: rds4j is unicast. */
    @Override
    public void leaveGroup(SocketAddress group, @Nullable NetworkInterface networkInterface) throws IOException {
        throw Addresses.notUnicast(group);
    }

    @Override
    public String toString() {
        return "RdsSocket[" + (isClosed() ? "closed" : Objects.toString(state.localAddress(), "unbound")) + "]";
    }

    private void checkOptionAccess(SocketOption<?> option) throws ClosedChannelException {
        SocketOptions.checkSupported(option);
        if (isClosed()) {
            throw new ClosedChannelException();
        }
    }

    private static RdsNode sharedNode() throws SocketException {
        try {
            return RdsNode.shared();
        } catch (UncheckedIOException e) {
            throw SocketErrors.asSocketException(requireNonNull(e.getCause()));
        }
    }
}
