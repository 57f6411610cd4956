package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Ports;
import io.rds4j.internal.NodeProperties;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            transport        | udp   | auto, tcp, shared-memory, rdma, linux-tcp, linux-rdma
            deliveryTimeout  | 30    | ms, s, m or h
            deliveryTimeout  | 0     | 1 ms or more
            linger           | -1s   | such as 500ms
            busyPoll         | yes   | true or false
            bufferBytes      | lots  | such as 64m
            maxDatagramBytes | 9g    | too large
            maxDatagramBytes | 1k    | 16384 or more
            maxConnections   | 0     | 1 or more
            """)
    void aWrongProperty(String name, String value, String remedy) {
        assertThatThrownBy(() -> NodeProperties.applyTo(RdsNode.builder(), properties(name, value)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("-Drds4j." + name + "=" + value, remedy);
    }

    @Test
    void aMisspeltAllowListIsAnError() {
        assertThatThrownBy(() -> NodeProperties.applyTo(RdsNode.builder(), properties("allowlist", "10.0.0.0/8")))
                .hasMessageContaining("rds4j.allowList");
    }

    @Test
    void anUnknownPropertyIsAWarning() {
        NodeProperties.applyTo(RdsNode.builder(), properties("lingr", "1s"));

        assertThat(nodes.log().messages(Level.WARNING))
                .singleElement()
                .asString()
                .contains("rds4j.lingr", "linger");
    }

    @Test
    void propertyValuesIgnoreCaseAndTakeEitherDash() throws IOException {
        Properties properties = properties("transport", "Shared_Memory");
        properties.setProperty("rds4j.maxDatagramBytes", "16K");
        RdsNode node = nodes.node(builder -> NodeProperties.applyTo(builder, properties));
        RdsSocket socket = Nodes.bind(node);

        Nodes.send(socket, Nodes.addressOf(socket), "x".repeat(16_384));
        Nodes.receive(socket);

        assertThat(node.stats().connections())
                .allMatch(connection -> connection.transport() == Transport.SHARED_MEMORY);
        assertThatThrownBy(() -> Nodes.send(socket, Nodes.addressOf(socket), "x".repeat(16_385)))
                .hasMessageContaining("16384");
    }

    private static Properties properties(String name, String value) {
        Properties properties = new Properties();
        properties.setProperty("rds4j." + name, value);
        return properties;
    }
}
