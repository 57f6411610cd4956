package io.rds4j.benchmarks.contender;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;

/** rds4j through {@code DatagramPacket} calls. System properties choose the transport, busy polling and TLS. */
final class RdsEndpoint extends PacketEndpoint {
    RdsEndpoint(Shape shape, boolean sender) throws IOException {
        super(shape, open(shape, sender));
    }

    private static DatagramSocket[] open(Shape shape, boolean sender) throws IOException {
        var sockets = new DatagramSocket[sender ? shape.senders() : shape.receivers()];
        for (int i = 0; i < sockets.length; i++) {
            // A further node accepts any transport, so the sender's choice decides.
            sockets[i] = !sender && shape.has(Shape.Trait.NODE_PER_RECEIVER)
                    ? RdsNode.builder().build().bind(new InetSocketAddress(LOOPBACK, 0))
                    : new RdsSocket(0, LOOPBACK);
            if (shape.has(Shape.Trait.DEEP_BACKLOG)) {
                sockets[i].setSendBufferSize(64 << 20);
                sockets[i].setReceiveBufferSize(512 << 10);
            }
        }
        return sockets;
    }

    @Override
    public long ackOnlyFramesSent() {
        return RdsNode.shared().stats().counter("ack_only_frames_sent");
    }
}
