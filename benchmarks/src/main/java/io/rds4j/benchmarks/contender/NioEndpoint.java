package io.rds4j.benchmarks.contender;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** The floor for TCP: a length prefix, one thread, and direct buffers that are written only when full or flushed. */
final class NioEndpoint implements Endpoint {
    private static final int BUFFER_BYTES = 256 << 10;

    private final ByteBuffer out = ByteBuffer.allocateDirect(BUFFER_BYTES);
    private final ByteBuffer in = ByteBuffer.allocateDirect(BUFFER_BYTES).limit(0);
    private final ServerSocketChannel listener;
    private final byte[] inbox;
    private final boolean sender;
    private final boolean blocking;

    @SuppressWarnings("NullAway.Init") // Set by connect.
    private SocketChannel channel;

    NioEndpoint(Shape shape, boolean sender, boolean blocking) throws IOException {
        this.sender = sender;
        this.blocking = blocking;
        inbox = new byte[shape.bytes()];
        listener = ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0));
    }

    @Override
    public String address() {
        return Integer.toString(listener.socket().getLocalPort());
    }

    @Override
    public void connect(String peerAddress) throws IOException {
        var peer = new InetSocketAddress(LOOPBACK, Integer.parseInt(peerAddress));
        channel = sender ? SocketChannel.open(peer) : listener.accept();
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(blocking);
    }

    @Override
    public Outlet outlet(int route, byte[] payload) {
        return () -> {
            if (out.remaining() < Integer.BYTES + payload.length) {
                flush();
            }
            out.putInt(payload.length).put(payload);
        };
    }

    @Override
    public void flush() throws IOException {
        out.flip();
        while (out.hasRemaining()) {
            channel.write(out);
        }
        out.clear();
    }

    @Override
    public void receive(int route, Sink sink) throws IOException {
        if (channel.read(in.compact()) < 0) {
            throw new EOFException("the peer closed the connection");
        }
        in.flip();
        while (in.remaining() >= Integer.BYTES && in.remaining() - Integer.BYTES >= in.getInt(in.position())) {
            int length = in.getInt();
            in.get(inbox, 0, length);
            sink.accept(inbox, length);
        }
    }
}
