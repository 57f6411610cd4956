package io.rds4j.internal.nio;

import static java.util.Objects.requireNonNull;

import io.rds4j.RdsSocket;
import io.rds4j.internal.InertSocketImpl;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A channel's {@code socket()}. What changes the channel's state or waits goes through it, and the rest round it. */
final class ChannelSocket extends DatagramSocket {
    private final RdsChannel channel;
    private final RdsSocket socket;

    /** Not the socket's own, since it does not apply to the channel's methods. */
    private volatile int timeoutMillis;

    ChannelSocket(RdsChannel channel, RdsSocket socket) {
        super(new InertSocketImpl());
        this.channel = channel;
        this.socket = socket;
    }

    @Override
    public DatagramChannel getChannel() {
        return channel;
    }

    @Override
    public void send(DatagramPacket packet) throws IOException {
        try {
            channel.checkBlocking();
            if (packet.getAddress() == null) {
                packet.setSocketAddress(internet(getRemoteSocketAddress()));
            }
            channel.send(
                    ByteBuffer.wrap(packet.getData(), packet.getOffset(), packet.getLength()),
                    packet.getSocketAddress());
        } catch (AlreadyConnectedException e) {
            throw new IllegalArgumentException(
                    "The socket is connected to " + getRemoteSocketAddress() + ": disconnect it to send elsewhere", e);
        } catch (ClosedChannelException e) {
            throw e instanceof ClosedByInterruptException ? e : translated(e);
        }
    }

    @Override
    public void receive(DatagramPacket packet) throws IOException {
        try {
            channel.receive(requireNonNull(packet), timeoutMillis);
        } catch (ClosedChannelException e) {
            throw e instanceof ClosedByInterruptException ? e : translated(e);
        }
    }

    @Override
    public void bind(@Nullable SocketAddress address) throws SocketException {
        try {
            channel.bind(address == null ? null : internet(address));
        } catch (IOException | AlreadyBoundException | UnresolvedAddressException | UnsupportedAddressTypeException e) {
            throw translated(e);
        }
    }

    @Override
    public void connect(SocketAddress address) throws SocketException {
        try {
            channel.connect(internet(address), true);
        } catch (ClosedChannelException e) {
            // A closed socket ignores the call.
        } catch (IOException | UnresolvedAddressException | UnsupportedAddressTypeException e) {
            throw translated(e);
        }
    }

    @Override
    public void connect(InetAddress address, int port) {
        try {
            connect(internet(address == null ? null : new InetSocketAddress(address, port)));
        } catch (SocketException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public @Nullable SocketAddress getLocalSocketAddress() {
        return channel.localAddress();
    }

    @Override
    public @Nullable InetAddress getLocalAddress() {
        InetSocketAddress local = channel.localAddress();
        return local != null ? local.getAddress() : socket.getLocalAddress();
    }

    @Override
    public void setSoTimeout(int millis) throws SocketException {
        checkOpen();
        if (millis < 0) {
            throw new IllegalArgumentException("The timeout is " + millis + ": use 0 for none");
        }
        timeoutMillis = millis;
    }

    @Override
    public int getSoTimeout() throws SocketException {
        checkOpen();
        return timeoutMillis;
    }

    @Override
    public <T> DatagramSocket setOption(SocketOption<T> option, T value) throws IOException {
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
    public void disconnect() {
        socket.disconnect();
    }

    @Override
    public boolean isClosed() {
        return socket.isClosed();
    }

    @Override
    public boolean isBound() {
        return socket.isBound();
    }

    @Override
    public boolean isConnected() {
        return socket.isConnected();
    }

    @Override
    public int getLocalPort() {
        return socket.getLocalPort();
    }

    @Override
    public @Nullable SocketAddress getRemoteSocketAddress() {
        return socket.getRemoteSocketAddress();
    }

    @Override
    public @Nullable InetAddress getInetAddress() {
        return socket.getInetAddress();
    }

    @Override
    public int getPort() {
        return socket.getPort();
    }

    @Override
    public void setSendBufferSize(int bytes) throws SocketException {
        socket.setSendBufferSize(bytes);
    }

    @Override
    public int getSendBufferSize() throws SocketException {
        return socket.getSendBufferSize();
    }

    @Override
    public void setReceiveBufferSize(int bytes) throws SocketException {
        socket.setReceiveBufferSize(bytes);
    }

    @Override
    public int getReceiveBufferSize() throws SocketException {
        return socket.getReceiveBufferSize();
    }

    @Override
    public void setReuseAddress(boolean on) throws SocketException {
        socket.setReuseAddress(on);
    }

    @Override
    public boolean getReuseAddress() throws SocketException {
        return socket.getReuseAddress();
    }

    @Override
    public void setBroadcast(boolean on) throws SocketException {
        socket.setBroadcast(on);
    }

    @Override
    public boolean getBroadcast() throws SocketException {
        return socket.getBroadcast();
    }

    @Override
    public void setTrafficClass(int trafficClass) throws SocketException {
        socket.setTrafficClass(trafficClass);
    }

    @Override
    public int getTrafficClass() throws SocketException {
        return socket.getTrafficClass();
    }

    @Override
    public void joinGroup(SocketAddress group, @Nullable NetworkInterface via) throws IOException {
        socket.joinGroup(group, via);
    }

    @Override
    public void leaveGroup(SocketAddress group, @Nullable NetworkInterface via) throws IOException {
        socket.leaveGroup(group, via);
    }

    private void checkOpen() throws SocketException {
        if (isClosed()) {
            throw new SocketException("Socket closed");
        }
    }

    private static SocketAddress internet(@Nullable SocketAddress address) {
        if (!(address instanceof InetSocketAddress)) {
            throw new IllegalArgumentException("The address is " + address + ": pass an InetSocketAddress");
        }
        return address;
    }

    /** A socket throws only this where a channel has an exception for each case. */
    private static SocketException translated(Exception failure) {
        if (failure instanceof SocketException same) {
            return same;
        }
        SocketException translated =
                new SocketException(failure instanceof ClosedChannelException ? "Socket closed" : failure.toString());
        translated.initCause(failure);
        return translated;
    }
}
