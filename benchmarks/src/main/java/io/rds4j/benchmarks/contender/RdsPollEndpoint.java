package io.rds4j.benchmarks.contender;

import io.rds4j.Datagram;
import io.rds4j.DatagramHandler;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/** rds4j through {@code send(ByteBuffer)} and {@code poll}, yielding when there is nothing, as Aeron's end does. */
final class RdsPollEndpoint implements Endpoint, DatagramHandler {
    private static final int POLL_LIMIT = 256;

    private final RdsSocket socket;
    private final byte[] inbox;
    private int peerPort;
    private Sink sink = (payload, length) -> {};

    RdsPollEndpoint(Shape shape) throws IOException {
        socket = new RdsSocket(0, LOOPBACK);
        inbox = new byte[shape.bytes()];
    }

    @Override
    public String address() {
        return Integer.toString(socket.getLocalPort());
    }

    @Override
    public void connect(String peerAddress) {
        peerPort = Integer.parseInt(peerAddress);
    }

    @Override
    public Outlet outlet(int route, byte[] payload) {
        var peer = new InetSocketAddress(LOOPBACK, peerPort);
        ByteBuffer data = ByteBuffer.wrap(payload);
        return () -> socket.send(data.clear(), peer);
    }

    @Override
    public void receive(int route, Sink sink) throws IOException {
        this.sink = sink;
        if (socket.poll(this, POLL_LIMIT) == 0) {
            Thread.yield();
        }
    }

    @Override
    public void onDatagram(Datagram datagram) {
        ByteBuffer payload = datagram.payload();
        int length = payload.remaining();
        payload.get(payload.position(), inbox, 0, length);
        sink.accept(inbox, length);
    }
}
