package io.rds4j;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;

/** The other host of {@link RdmaCases}. It returns every datagram, and ends on an empty one. */
final class RdmaEcho {
    static final InetSocketAddress ADDRESS = new InetSocketAddress("10.77.0.3", 4000);

    private RdmaEcho() {}

    public static void main(String[] args) throws IOException {
        try (RdsNode node = RdmaCases.patient(RdsNode.builder()).build();
                RdsSocket socket = node.bind(ADDRESS)) {
            socket.setSoTimeout((int) Duration.ofMinutes(10).toMillis());
            ByteBuffer datagram = ByteBuffer.allocate(RdmaCases.MIB);
            while (true) {
                InetSocketAddress source = socket.receive(datagram.clear());
                if (datagram.position() == 0) {
                    return;
                }
                socket.send(datagram.flip(), source);
            }
        }
    }
}
