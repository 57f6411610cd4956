package io.rds4j.transport.internal.fabric;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.atomic.AtomicBoolean;

/** One end of a local TCP connection. As under a node, it learns that it is ready only from {@link #select}. */
public final class TestStream implements Stream {
    private final SocketChannel channel;
    private final Selector selector = Selector.open();
    private final SelectionKey key;
    private final Carrier carrier;
    private final AtomicBoolean woken = new AtomicBoolean();
    private boolean readable;
    private boolean writeBlocked;
    private int writeLimitBytes = Integer.MAX_VALUE;
    private int systemCalls;
    private int shortWrites;

    /** Both ends of one connection. */
    public record Pair(TestStream dialler, TestStream acceptor) implements AutoCloseable {
        @Override
        public void close() {
            dialler.close();
            acceptor.close();
        }
    }

    private TestStream(SocketChannel channel, InetAddress address) throws IOException {
        this.channel = channel;
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
        key = channel.register(selector, SelectionKey.OP_READ);
        carrier = new Carrier(this, address, address, () -> woken.set(true));
    }

    /** Connects two streams through {@code address}, which is one of this host's. */
    public static Pair connect(InetAddress address) throws IOException {
        try (ServerSocketChannel listener = ServerSocketChannel.open().bind(new InetSocketAddress(address, 0))) {
            SocketChannel dialled = SocketChannel.open(listener.getLocalAddress());
            return new Pair(new TestStream(dialled, address), new TestStream(listener.accept(), address));
        }
    }

    public Carrier carrier() {
        return carrier;
    }

    /** Does a turn of the node's selector, and tells whether the owner has been woken since the last turn. */
    public boolean select() throws IOException {
        if (key.isValid()) {
            key.interestOps(SelectionKey.OP_READ | (writeBlocked ? SelectionKey.OP_WRITE : 0));
            selector.selectNow(ready -> {
                readable |= ready.isReadable();
                writeBlocked &= !ready.isWritable();
                woken.set(true);
            });
        }
        return woken.getAndSet(false);
    }

    /** Cuts every later write short at {@code bytes}, as a nearly full socket would. */
    public void limitWrites(int bytes) {
        writeLimitBytes = bytes;
    }

    /** Reads and writes so far. */
    public int systemCalls() {
        return systemCalls;
    }

    public int shortWrites() {
        return shortWrites;
    }

    public boolean isOpen() {
        return channel.isOpen();
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        systemCalls++;
        int count = channel.read(into);
        if (count < 0) {
            throw new EOFException("the peer closed the connection");
        }
        readable = !into.hasRemaining();
        return count;
    }

    @Override
    public long write(ByteBuffer[] from, int count) throws IOException {
        systemCalls++;
        long written = 0;
        for (int i = 0; i < count; i++) {
            int allowed = (int) Math.min(from[i].remaining(), writeLimitBytes - written);
            int taken = channel.write(from[i].slice(from[i].position(), allowed));
            from[i].position(from[i].position() + taken);
            written += taken;
            if (from[i].hasRemaining()) {
                writeBlocked = true;
                shortWrites++;
                break;
            }
        }
        return written;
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
        try {
            selector.close();
            channel.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
