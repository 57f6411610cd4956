package io.rds4j.transport.internal.runtime;

import io.rds4j.transport.internal.fabric.Stream;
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
import org.jspecify.annotations.Nullable;

/** A plain TCP connection on the node's selector. */
public final class ChannelStream implements Stream, Poller.Handler {
    private final Poller poller;
    private final SocketChannel channel;
    private final SelectionKey key;
    private final Runnable owner;
    private boolean readable;
    private boolean writeBlocked;
    private boolean readingPaused;

    /** Takes over a channel that is connected or connecting. {@code owner} runs whenever it is ready for something. */
    public ChannelStream(Poller poller, SocketChannel channel, Runnable owner) throws IOException {
        this.poller = poller;
        this.channel = channel;
        this.owner = owner;
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        key = poller.register(channel, channel.isConnected() ? SelectionKey.OP_READ : SelectionKey.OP_CONNECT, this);
    }

    /** Starts to connect to {@code to}, from {@code from} if that is given. */
    public static ChannelStream dial(Poller poller, @Nullable InetAddress from, InetSocketAddress to, Runnable owner)
            throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            // Or the port that the kernel picks for this connection could not be bound by a socket meanwhile.
            channel.setOption(StandardSocketOptions.SO_REUSEADDR, true).configureBlocking(false);
            if (from != null) {
                channel.bind(new InetSocketAddress(from, 0));
            }
            channel.connect(to);
            return new ChannelStream(poller, channel, owner);
        } catch (UnsupportedAddressTypeException e) {
            poller.close(channel);
            throw new SocketException("this JVM has no IPv6: unset java.net.preferIPv4Stack, or use IPv4");
        } catch (IOException e) {
            poller.close(channel);
            throw e;
        }
    }

    /** Whether the connection is established; throws if it cannot be. */
    public boolean finishConnect() throws IOException {
        if (!channel.finishConnect()) {
            return false;
        }
        // Dialling an absent port of this host can pick that very port, and TCP then connects the socket to itself.
        if (localAddress().equals(remoteAddress())) {
            throw new ConnectException("Connection refused");
        }
        poller.setInterest(key, SelectionKey.OP_READ);
        return true;
    }

    public InetSocketAddress localAddress() throws IOException {
        return (InetSocketAddress) channel.getLocalAddress();
    }

    public InetSocketAddress remoteAddress() throws IOException {
        return (InetSocketAddress) channel.getRemoteAddress();
    }

    /** While paused, the owner is not told that there is something to read. */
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
        owner.run();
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
