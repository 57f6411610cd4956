package io.rds4j.cluster;

import io.rds4j.fixtures.Await;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.fabric.FabricId;
import io.rds4j.transport.internal.wire.HandshakeCodec;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import io.rds4j.transport.internal.wire.Header;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.UUID;

/** A plain TCP connection to a node under test, which can speak the protocol well enough to get it wrong. */
final class RawPeer implements AutoCloseable {
    private static final int FRAME_BYTES = 64 * 1024;

    private final Socket socket = new Socket();
    private final int port;

    RawPeer(InetSocketAddress address) throws IOException {
        port = address.getPort();
        socket.connect(address);
        socket.setSoTimeout((int) Await.DEADLINE.toMillis());
    }

    static byte[] hello() {
        HandshakeMessage.Terms terms = new HandshakeMessage.Terms(
                UUID.randomUUID(), HandshakeMessage.MIN_DEPTH, FRAME_BYTES, 1_000, 1 << FabricId.TCP.code());
        return bytesOf(new HandshakeMessage.Hello(
                HandshakeMessage.OLDEST_VERSION, HandshakeMessage.NEWEST_VERSION, terms, null));
    }

    void write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    /** The first two steps of a handshake, claiming to have received up to {@code ack}. */
    void attach(long ack) throws IOException {
        write(hello());
        write(bytesOf(new HandshakeMessage.Attach(1, UUID.randomUUID(), true, true, 3, ack)));
    }

    /** A whole handshake. It needs none of the replies. */
    RawPeer link() throws IOException {
        attach(0);
        write(bytesOf(new HandshakeMessage.Commit(FabricId.TCP.code(), "a test")));
        return this;
    }

    /** The header that begins a first message of {@code length} bytes. */
    Header firstMessage(int length) {
        return new Header()
                .sequence(1)
                .length(length)
                .extent(length)
                .ports(socket.getLocalPort(), port)
                .mark(Header.FIRST_FRAGMENT);
    }

    void frame(Header header, byte... payload) throws IOException {
        ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + Header.BYTES + payload.length);
        header.writeTo(new SafeBuffer(frame), Integer.BYTES);
        write(frame.putInt(0, Header.BYTES + payload.length)
                .put(Integer.BYTES + Header.BYTES, payload)
                .array());
    }

    /** Returns once the node has begun to answer. */
    void awaitReply() throws IOException {
        if (socket.getInputStream().read() < 0) {
            throw new EOFException("the node closed the connection");
        }
    }

    /** Returns once the node has closed the connection, and throws if it does not. */
    void awaitClosedByNode() throws IOException {
        try {
            socket.getInputStream().readAllBytes();
        } catch (SocketException reset) {
            // The node closed it without reading all that we wrote.
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private static byte[] bytesOf(HandshakeMessage greeting) {
        ByteBuffer encoded = HandshakeCodec.encode(greeting);
        byte[] bytes = new byte[encoded.remaining()];
        encoded.get(bytes);
        return bytes;
    }
}
