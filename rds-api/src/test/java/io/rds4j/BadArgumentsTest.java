package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A mistake gets an error that names the cause and the remedy. */
class BadArgumentsTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    @Test
    void aDatagramOverTheLimit() throws IOException {
        RdsSocket socket = Nodes.bind(nodes.node());
        ByteBuffer data = ByteBuffer.allocate(16 * 1024 * 1024 + 1);

        assertThatThrownBy(() -> socket.send(data, Nodes.addressOf(socket)))
                .isInstanceOf(SocketException.class)
                .hasMessageContainingAll("16777216", "split it", "maxDatagramBytes");

        assertThat(data.position()).isZero();
        socket.send(data.position(1), Nodes.addressOf(socket));
        socket.receive(datagram -> assertThat(datagram.payload().remaining()).isEqualTo(16 * 1024 * 1024));
    }

    @Test
    void aPortThatATcpServerUses() throws IOException {
        try (ServerSocketChannel server = ServerSocketChannel.open().bind(Nodes.ANY_LOOPBACK_PORT)) {
            assertThatThrownBy(() -> Nodes.bind(nodes.node(), server.getLocalAddress()))
                    .isInstanceOf(BindException.class)
                    .hasMessageContainingAll("TCP port", "port 0");
        }
    }

    @Test
    void multicastAndBroadcast() throws IOException {
        RdsSocket socket = Nodes.bind(nodes.node());

        for (String host : List.of("239.1.2.3", "255.255.255.255", "ff02::1")) {
            InetSocketAddress group = new InetSocketAddress(host, 4000);
            assertThatThrownBy(() -> Nodes.send(socket, group, "x"))
                    .isInstanceOf(SocketException.class)
                    .hasMessageContaining("send to each peer");
            assertThatThrownBy(() -> socket.joinGroup(group, null)).hasMessageContaining("send to each peer");
        }
    }

    @Test
    void theOtherIpVersion() throws IOException {
        RdsSocket socket = Nodes.bind(nodes.node());

        assertThatThrownBy(() -> Nodes.send(socket, new InetSocketAddress("::1", Ports.free()), "x"))
                .isInstanceOf(SocketException.class)
                .hasMessageContaining("same IP version");
    }

    @Test
    void anUnknownCounter() {
        assertThatThrownBy(() -> nodes.node().stats().counter("nope")).hasMessageContaining("datagrams_sent");
    }
}
