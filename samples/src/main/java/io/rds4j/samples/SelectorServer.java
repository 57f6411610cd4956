package io.rds4j.samples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.RdsSelectorProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.concurrent.FutureTask;

/** One selector counts datagrams, and serves a TCP port that tells the count. Only the provider is rds4j's. */
public final class SelectorServer {
    private static final SelectorProvider PROVIDER = RdsSelectorProvider.provider(); // Was SelectorProvider.provider().
    private static final SocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    private static final int DATAGRAMS = 100_000;

    private SelectorServer() {}

    public static void main(String[] args) throws Exception {
        try (Selector selector = PROVIDER.openSelector();
                DatagramChannel data = PROVIDER.openDatagramChannel().bind(ANY_PORT);
                ServerSocketChannel status = ServerSocketChannel.open().bind(ANY_PORT)) {
            data.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            status.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
            FutureTask<String> client =
                    new FutureTask<>(() -> sendAndAsk(data.getLocalAddress(), status.getLocalAddress()));
            new Thread(client).start();

            serveUntilAsked(selector, data, status);
            System.out.println("PASS: the server says over TCP that " + client.get());
        }
    }

    private static void serveUntilAsked(Selector selector, DatagramChannel data, ServerSocketChannel status)
            throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(Integer.BYTES);
        int count = 0;
        while (selector.select(60_000) > 0) {
            for (SelectionKey key : selector.selectedKeys()) {
                if (key.isAcceptable()) {
                    try (SocketChannel asking = status.accept()) {
                        asking.write(UTF_8.encode(count + " datagrams came in order"));
                        return;
                    }
                }
                for (SocketAddress from; (from = data.receive(buffer.clear())) != null; ) {
                    if (buffer.getInt(0) != count++) {
                        throw new IOException("Datagram " + buffer.getInt(0) + " is out of order");
                    } else if (count == DATAGRAMS) {
                        data.send(buffer.flip(), from);
                    }
                }
            }
            selector.selectedKeys().clear();
        }
        throw new IOException("Nothing happened for a minute");
    }

    /** A blocking channel waits for room, so it can send as fast as it likes. The server answers the last datagram. */
    private static String sendAndAsk(SocketAddress data, SocketAddress status) throws IOException {
        try (DatagramChannel channel = PROVIDER.openDatagramChannel().connect(data)) {
            ByteBuffer buffer = ByteBuffer.allocate(Integer.BYTES);
            for (int i = 0; i < DATAGRAMS; i++) {
                channel.write(buffer.clear().putInt(0, i));
            }
            channel.read(buffer.clear());
        }
        try (SocketChannel asking = SocketChannel.open(status)) {
            return new String(asking.socket().getInputStream().readAllBytes(), UTF_8);
        }
    }
}
