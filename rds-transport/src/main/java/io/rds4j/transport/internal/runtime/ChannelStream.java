package io.rds4j.transport.internal.runtime;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.fabric.SocketStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A plain TCP connection on the node's selector. */
public final class ChannelStream implements SocketStream, Poller.Handler {
    /** Java throws the same for a refusal as for the kernel's giving up, which takes three seconds at the least. */
    private static final long LATEST_REFUSAL_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Poller poller;
    private final SocketChannel channel;
    private final SelectionKey key;
    private final long openedNanos = System.nanoTime();
    private @Nullable Runnable owner;
    private boolean received;
    private boolean readable;
    private boolean writeBlocked;
    private boolean readingPaused;

    /** Takes over a channel that is connected or connecting. */
    public ChannelStream(Poller poller, SocketChannel channel) throws IOException {
        this.poller = poller;
        this.channel = channel;
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        key = poller.register(channel, channel.isConnected() ? SelectionKey.OP_READ : SelectionKey.OP_CONNECT, this);
    }

    /** Starts to connect to {@code to}, from {@code from} if that is given. */
    public static ChannelStream dial(Poller poller, @Nullable InetAddress from, InetSocketAddress to)
            throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            // Or the port that the kernel picks for this connection could not be bound by a socket meanwhile.
            channel.setOption(StandardSocketOptions.SO_REUSEADDR, true).configureBlocking(false);
            if (from != null) {
                channel.bind(new InetSocketAddress(from, 0));
            }
            channel.connect(to);
            return new ChannelStream(poller, channel);
        } catch (UnsupportedAddressTypeException e) {
            poller.close(channel);
            throw new SocketException("this JVM has no IPv6: unset java.net.preferIPv4Stack, or use IPv4");
        } catch (Throwable e) {
            poller.close(channel);
            throw e;
        }
    }

    @Override
    public void handOverTo(Runnable newOwner) {
        owner = newOwner;
    }

    @Override
    public boolean finishConnect() throws IOException {
        try {
            if (!channel.finishConnect()) {
                return false;
            }
        } catch (ConnectException e) {
            throw System.nanoTime() - openedNanos < LATEST_REFUSAL_NANOS ? e : new SocketException(e.getMessage());
        }
        // Dialling an absent port of this host can pick that very port, and TCP then connects the socket to itself.
        if (localAddress().equals(remoteAddress())) {
            throw new ConnectException("Connection refused");
        }
        poller.setInterest(key, SelectionKey.OP_READ);
        return true;
    }

    @Override
    public InetSocketAddress localAddress() throws IOException {
        return (InetSocketAddress) channel.getLocalAddress();
    }

    @Override
    public InetSocketAddress remoteAddress() throws IOException {
        return (InetSocketAddress) channel.getRemoteAddress();
    }

    @Override
    public boolean hasReceived() {
        return received;
    }

    @Override
    public void pauseReading(boolean paused) {
        readingPaused = paused;
        updateInterest();
    }

    /** Ends our half of the connection. The peer's can still be read. */
    public void shutdownOutput() throws IOException {
        channel.shutdownOutput();
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        int bytes = channel.read(into);
        if (bytes < 0) {
            throw new EOFException("the peer closed the TCP connection");
        }
        received |= bytes > 0;
        readable = !into.hasRemaining();
        return bytes;
    }

    @Override
    public long write(ByteBuffer[] from, int count) throws IOException {
        long bytes = count == 1 ? channel.write(from[0]) : channel.write(from, 0, count);
        setWriteBlocked(from[count - 1].hasRemaining());
        return bytes;
    }

    @Override
    public boolean isReadable() {
        return readable;
    }

    @Override
    public boolean isWriteBlocked() {
        return writeBlocked;
    }

    @Override
    public void close() {
        setWriteBlocked(false);
        poller.close(channel);
    }

    @Override
    public void onSelected(int readyOps) {
        readable |= (readyOps & SelectionKey.OP_READ) != 0;
        if ((readyOps & SelectionKey.OP_WRITE) != 0) {
            setWriteBlocked(false);
        }
        requireNonNull(owner).run();
    }

    private void setWriteBlocked(boolean blocked) {
        if (blocked != writeBlocked) {
            writeBlocked = blocked;
            poller.countBlockedWriter(blocked);
            updateInterest();
        }
    }

    private void updateInterest() {
        poller.setInterest(
                key, (readingPaused ? 0 : SelectionKey.OP_READ) | (writeBlocked ? SelectionKey.OP_WRITE : 0));
    }
}
