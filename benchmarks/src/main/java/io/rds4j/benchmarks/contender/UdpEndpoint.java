package io.rds4j.benchmarks.contender;

import java.io.IOException;
import java.net.DatagramSocket;

/** The JDK's UDP socket, blocking, with large buffers. */
final class UdpEndpoint extends PacketEndpoint {
    private static final int BUFFER_BYTES = 4 << 20;

    UdpEndpoint(Shape shape) throws IOException {
        super(shape, open());
    }

    private static DatagramSocket open() throws IOException {
        var socket = new DatagramSocket(0, LOOPBACK);
        socket.setSendBufferSize(BUFFER_BYTES);
        socket.setReceiveBufferSize(BUFFER_BYTES);
        return socket;
    }

    @Override
    public boolean mayLose() {
        return true;
    }
}
