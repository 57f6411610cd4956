package io.rds4j.internal;

import static java.util.Objects.requireNonNull;

import io.rds4j.RdsSocket;
import io.rds4j.transport.internal.socket.Addresses;
import io.rds4j.transport.internal.socket.SocketErrors;
import io.rds4j.transport.internal.socket.SocketOptions;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocketImpl;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What a JDK socket runs on once the JVM-wide factory is installed: an {@link RdsSocket}. */
public final class ForwardingSocketImpl extends DatagramSocketImpl {
    private static final Map<Integer, SocketOption<?>> OPTIONS_BY_ID = Map.of(
            SO_SNDBUF, StandardSocketOptions.SO_SNDBUF,
            SO_RCVBUF, StandardSocketOptions.SO_RCVBUF,
            SO_REUSEADDR, StandardSocketOptions.SO_REUSEADDR,
            SO_REUSEPORT, StandardSocketOptions.SO_REUSEPORT,
            SO_BROADCAST, StandardSocketOptions.SO_BROADCAST,
            IP_TOS, StandardSocketOptions.IP_TOS);

    /** The old multicast options, which libraries set as routine. They are remembered, and without effect. */
    private final Map<Integer, Object> remembered = new ConcurrentHashMap<>(Map.of(IP_MULTICAST_LOOP, false));

    private volatile @Nullable RdsSocket socket;
    private volatile boolean bindFailed;

    @Override
    protected void create() throws SocketException {
        socket = new RdsSocket((SocketAddress) null);
    }

    @Override
    protected void bind(int port, InetAddress address) throws SocketException {
        try {
            socket().bind(new InetSocketAddress(address, port));
        } catch (SocketException e) {
            bindFailed = true;
            throw e;
        }
        localPort = socket().getLocalPort();
    }

    @Override
    protected void connect(InetAddress address, int port) throws SocketException {
        socket().connect(new InetSocketAddress(address, port));
    }

    @Override
    protected void disconnect() {
        socket().disconnect();
    }

    @Override
    protected void send(DatagramPacket packet) throws IOException {
        socket().send(packet);
    }

    @Override
    protected void receive(DatagramPacket packet) throws IOException {
        socket().receive(packet);
    }

    @Override
    protected int peek(InetAddress address) throws SocketException {
        throw cannotPeek();
    }

    @Override
    protected int peekData(DatagramPacket packet) throws SocketException {
        throw cannotPeek();
    }

    /** The JDK closes the impl after a failed bind, yet lets its caller try another port. */
    @Override
    protected void close() {
        if (bindFailed) {
            bindFailed = false;
        } else if (socket != null) {
            socket.close();
        }
    }

    @Override
    public void setOption(int id, Object value) throws SocketException {
        switch (id) {
            case SO_TIMEOUT -> socket().setSoTimeout((Integer) value);
            case IP_MULTICAST_IF, IP_MULTICAST_IF2, IP_MULTICAST_LOOP -> remembered.put(id, value);
            default -> setUntyped(optionWithId(id), value);
        }
    }

    @Override
    public @Nullable Object getOption(int id) throws SocketException {
        try {
            return switch (id) {
                case SO_TIMEOUT -> socket().getSoTimeout();
                case SO_BINDADDR -> socket().getLocalAddress();
                case IP_MULTICAST_IF -> remembered.getOrDefault(id, new InetSocketAddress(0).getAddress());
                case IP_MULTICAST_IF2, IP_MULTICAST_LOOP -> remembered.get(id);
                default -> getOption(optionWithId(id));
            };
        } catch (IOException e) {
            throw SocketErrors.asSocketException(e);
        }
    }

    @Override
    protected <T> void setOption(SocketOption<T> option, T value) throws IOException {
        socket().setOption(option, value);
    }

    @Override
    protected <T> T getOption(SocketOption<T> option) throws IOException {
        return socket().getOption(option);
    }

    @Override
    protected Set<SocketOption<?>> supportedOptions() {
        return SocketOptions.supported();
    }

    @Override
    protected void setTimeToLive(int ttl) throws IOException {
        setOption(StandardSocketOptions.IP_MULTICAST_TTL, ttl);
    }

    @Override
    protected int getTimeToLive() throws IOException {
        return getOption(StandardSocketOptions.IP_MULTICAST_TTL);
    }

    /** Not marked as overriding, since later JDKs drop it. */
    @SuppressWarnings({"deprecation", "removal", "MissingOverride"})
    protected void setTTL(byte ttl) throws IOException {
        setTimeToLive(Byte.toUnsignedInt(ttl));
    }

    /** Not marked as overriding, since later JDKs drop it. */
    @SuppressWarnings({"deprecation", "removal", "MissingOverride"})
    protected byte getTTL() throws IOException {
        return (byte) getTimeToLive();
    }

    @Override
    protected void join(InetAddress group) throws SocketException {
        throw Addresses.notUnicast(new InetSocketAddress(group, localPort));
    }

    @Override
    protected void leave(InetAddress group) throws SocketException {
        throw Addresses.notUnicast(new InetSocketAddress(group, localPort));
    }

    @Override
    protected void joinGroup(SocketAddress group, NetworkInterface networkInterface) throws SocketException {
        throw Addresses.notUnicast(group);
    }

    @Override
    protected void leaveGroup(SocketAddress group, NetworkInterface networkInterface) throws SocketException {
        throw Addresses.notUnicast(group);
    }

    private RdsSocket socket() {
        return requireNonNull(socket);
    }

    private <T> void setUntyped(SocketOption<T> option, Object value) throws SocketException {
        try {
            setOption(option, option.type().cast(value));
        } catch (IOException e) {
            throw SocketErrors.asSocketException(e);
        }
    }

    private static SocketOption<?> optionWithId(int id) throws SocketException {
        SocketOption<?> option = OPTIONS_BY_ID.get(id);
        if (option == null) {
            throw new SocketException("Socket option " + id + " is not supported: see supportedOptions()");
        }
        return option;
    }

    /** The JDK peeks only under a security manager, or after a connect that we refused. */
    private static SocketException cannotPeek() {
        return new SocketException(
                "rds4j cannot peek at a datagram: connect to a unicast address, and run without a security manager");
    }
}
