package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.MulticastSocket;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import org.junit.jupiter.api.Test;

class RdsSocketImplFactoryTest {
    @Test
    void theJdksOwnSocketsRunOnTheSharedNode() {
        try (ChildJvm jvm = ChildJvm.start(Checks.class)) {
            assertThat(jvm.awaitExit()).as(jvm::output).isZero();
            jvm.awaitLine("checked");
        }
    }

    /** The factory cannot be undone, so it gets a JVM of its own. */
    static final class Checks {
        private Checks() {}

        public static void main(String[] args) throws IOException {
            RdsSocketImplFactory.install();
            RdsSocketImplFactory.install();
            try (DatagramSocket receiver = new DatagramSocket(Nodes.ANY_LOOPBACK_PORT);
                    DatagramSocket stranger = new DatagramSocket(Nodes.ANY_LOOPBACK_PORT);
                    MulticastSocket sender = new MulticastSocket((SocketAddress) null)) {
                assertThatExceptionOfType(BindException.class)
                        .isThrownBy(() -> sender.bind(receiver.getLocalSocketAddress()));
                sender.bind(Nodes.ANY_LOOPBACK_PORT);
                checkOptions(sender);
                checkTraffic(sender, stranger, receiver);
                assertThat(RdsNode.shared().stats().sockets()).hasSize(3);
            }
            assertThat(RdsNode.shared().stats().sockets()).isEmpty();
            System.out.println("checked");
        }

        private static void checkOptions(MulticastSocket socket) throws IOException {
            socket.setTimeToLive(8);
            socket.setSendBufferSize(1 << 20);
            socket.setOption(StandardSocketOptions.IP_TOS, 16);
            socket.setSoTimeout(1);

            assertThat(socket.getTimeToLive()).isEqualTo(8);
            assertThat(socket.getOption(StandardSocketOptions.SO_SNDBUF)).isEqualTo(1 << 20);
            assertThat(socket.getTrafficClass()).isEqualTo(16);
            assertThat(socket.getLocalAddress().isLoopbackAddress()).isTrue();
            assertThatExceptionOfType(SocketTimeoutException.class)
                    .isThrownBy(() -> socket.receive(new DatagramPacket(new byte[1], 1)));
        }

        private static void checkTraffic(DatagramSocket sender, DatagramSocket stranger, DatagramSocket receiver)
                throws IOException {
            int beyondUdp = 100_000;
            receiver.setSoTimeout((int) Await.DEADLINE.toMillis());
            receiver.connect(sender.getLocalSocketAddress());
            stranger.send(new DatagramPacket(new byte[1], 1, receiver.getLocalSocketAddress()));
            Await.until(
                    "the stranger's datagram", () -> RdsNode.shared().stats().counter("datagrams_acknowledged") == 1);
            sender.send(new DatagramPacket(new byte[5], 5, receiver.getLocalSocketAddress()));
            sender.send(new DatagramPacket(new byte[beyondUdp], beyondUdp, receiver.getLocalSocketAddress()));

            DatagramPacket reused = new DatagramPacket(new byte[beyondUdp], beyondUdp);
            receiver.receive(reused);
            assertThat(reused.getLength()).isEqualTo(5);
            receiver.receive(reused);
            assertThat(reused.getLength()).isEqualTo(beyondUdp);
            assertThat(reused.getSocketAddress()).isEqualTo(sender.getLocalSocketAddress());
        }
    }
}
