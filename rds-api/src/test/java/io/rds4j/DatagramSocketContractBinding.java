package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.channels.ClosedChannelException;
import org.junit.jupiter.api.Test;

/** The part of {@link DatagramSocketContract} on a socket's life: unbound, bound, closed. */
interface DatagramSocketContractBinding extends DatagramSocketContractSupport {
    @Test
    default void noArgumentConstructorBindsTheWildcardAndAnEphemeralPort() throws IOException {
        DatagramSocket socket = patient(newSocket());
        assertThat(socket.isBound()).isTrue();
        assertThat(socket.getLocalAddress().isAnyLocalAddress()).isTrue();
        assertThat(socket.getLocalPort()).isPositive();
        assertReachable(socket);
    }

    @Test
    default void portConstructorBindsTheWildcard() throws IOException {
        int port = Ports.free();
        DatagramSocket socket = patient(newSocket(port));
        assertThat(socket.getLocalAddress().isAnyLocalAddress()).isTrue();
        assertThat(socket.getLocalPort()).isEqualTo(port);
        assertReachable(socket);
    }

    @Test
    default void portAndAddressConstructorBindsBoth() throws IOException {
        int port = Ports.free();
        DatagramSocket socket = patient(newSocket(port, LOOPBACK));
        assertThat(socket.getLocalAddress()).isEqualTo(LOOPBACK);
        assertThat(socket.getLocalPort()).isEqualTo(port);
        assertReachable(socket);
    }

    @Test
    default void aNullAddressWithAPortMeansTheWildcard() throws IOException {
        assertThat(patient(newSocket(0, null)).getLocalAddress().isAnyLocalAddress())
                .isTrue();
    }

    @Test
    default void socketAddressConstructorBindsIt() throws IOException {
        var address = new InetSocketAddress(LOOPBACK, Ports.free());
        DatagramSocket socket = patient(newSocket(address));
        assertThat(socket.getLocalSocketAddress()).isEqualTo(address);
        assertReachable(socket);
    }

    @Test
    default void constructorsRefuseAPortOutOfRange() {
        assertThatIllegalArgumentException().isThrownBy(() -> newSocket(-1));
        assertThatIllegalArgumentException().isThrownBy(() -> newSocket(65_536, LOOPBACK));
    }

    @Test
    default void anUnboundSocketHasNoAddresses() throws IOException {
        DatagramSocket socket = unbound();
        assertThat(socket.isBound()).isFalse();
        assertThat(socket.isConnected()).isFalse();
        assertThat(socket.isClosed()).isFalse();
        assertThat(socket.getLocalPort()).isZero();
        assertThat(socket.getLocalAddress().isAnyLocalAddress()).isTrue();
        assertThat(socket.getLocalSocketAddress()).isNull();
        assertThat(socket.getPort()).isEqualTo(-1);
        assertThat(socket.getInetAddress()).isNull();
        assertThat(socket.getRemoteSocketAddress()).isNull();
    }

    @Test
    default void bindToNullPicksAnEphemeralPort() throws IOException {
        DatagramSocket socket = unbound();
        socket.bind(null);
        assertThat(socket.getLocalPort()).isPositive();
        assertReachable(socket);
    }

    @Test
    default void sendBindsTheWildcardYetShowsASourceThatCanBeAnswered() throws IOException {
        DatagramSocket server = bound();
        DatagramSocket client = unbound();
        send(client, "question", server);
        assertThat(client.isBound()).isTrue();
        assertThat(client.getLocalAddress().isAnyLocalAddress()).isTrue();

        DatagramPacket question = receive(server);
        assertThat(question.getSocketAddress()).isEqualTo(addressOf(client));
        server.send(packet("answer", question.getSocketAddress()));
        assertThat(receiveText(client)).isEqualTo("answer");
    }

    @Test
    default void receiveBindsAnUnboundSocket() throws IOException {
        DatagramSocket socket = unbound();
        assertNothingToReceive(socket);
        assertThat(socket.getLocalPort()).isPositive();
    }

    @Test
    default void aSecondBindIsRefused() throws IOException {
        DatagramSocket socket = bound();
        assertThatThrownBy(() -> socket.bind(new InetSocketAddress(LOOPBACK, 0)))
                .isInstanceOf(SocketException.class);
        assertReachable(socket);
    }

    @Test
    default void bindRefusesAnUnresolvedAddress() throws IOException {
        DatagramSocket socket = unbound();
        assertThatThrownBy(() -> socket.bind(InetSocketAddress.createUnresolved("localhost", 0)))
                .isInstanceOf(SocketException.class);
    }

    @Test
    default void aPortInUseIsRefusedAndBindMayBeRetried() throws IOException {
        InetSocketAddress taken = addressOf(bound());
        assertThatThrownBy(() -> newSocket(taken)).isInstanceOf(BindException.class);

        DatagramSocket socket = unbound();
        assertThatThrownBy(() -> socket.bind(taken)).isInstanceOf(BindException.class);
        assertThat(socket.isBound()).isFalse();
        socket.bind(new InetSocketAddress(LOOPBACK, 0));
        assertReachable(socket);
    }

    @Test
    default void closeFreesThePortAtOnce() throws IOException {
        int port = Ports.free();
        DatagramSocket first = patient(newSocket(port, LOOPBACK));
        assertReachable(first);
        first.close();
        assertReachable(patient(newSocket(port, LOOPBACK)));
    }

    @Test
    default void aClosedSocketForgetsItsLocalAddressButNotItsPeer() throws IOException {
        InetSocketAddress peer = addressOf(bound());
        DatagramSocket socket = bound();
        socket.connect(peer);
        socket.close();
        socket.close();

        assertThat(socket.isClosed()).isTrue();
        assertThat(socket.getLocalAddress()).isNull();
        assertThat(socket.getLocalSocketAddress()).isNull();
        assertThat(socket.getLocalPort()).isEqualTo(-1);
        assertThat(socket.isBound()).isTrue();
        assertConnectedTo(peer, socket);
    }

    @Test
    default void connectAndDisconnectDoNothingAfterClose() throws IOException {
        InetSocketAddress peer = addressOf(bound());
        InetSocketAddress other = addressOf(bound());
        DatagramSocket socket = bound();
        socket.connect(peer);
        socket.close();

        socket.connect(other);
        socket.connect(other.getAddress(), other.getPort());
        assertConnectedTo(peer, socket);
        socket.disconnect();
        assertConnectedTo(peer, socket);
    }

    @Test
    default void aClosedSocketRefusesWork() throws IOException {
        DatagramSocket peer = bound();
        DatagramSocket socket = bound();
        send(peer, "never read", socket);
        awaitDelivered(peer);
        socket.close();

        assertThatThrownBy(() -> send(socket, "late", peer)).isInstanceOf(SocketException.class);
        assertThatThrownBy(() -> receive(socket)).isInstanceOf(SocketException.class);
        assertThatThrownBy(() -> socket.bind(null)).isInstanceOf(SocketException.class);
        assertThatThrownBy(socket::getSoTimeout).isInstanceOf(SocketException.class);
        assertThatThrownBy(() -> socket.setSoTimeout(1)).isInstanceOf(SocketException.class);
        assertThatThrownBy(socket::getReceiveBufferSize).isInstanceOf(SocketException.class);
        assertThatThrownBy(() -> socket.setBroadcast(true)).isInstanceOf(SocketException.class);
        assertThatThrownBy(() -> socket.getOption(StandardSocketOptions.SO_RCVBUF))
                .isInstanceOf(ClosedChannelException.class);
        assertThatThrownBy(() -> socket.setOption(StandardSocketOptions.SO_BROADCAST, true))
                .isInstanceOf(ClosedChannelException.class);
        assertThat(socket.supportedOptions()).isEqualTo(peer.supportedOptions());
    }

    private void assertReachable(DatagramSocket socket) throws IOException {
        send(bound(), "hello", socket);
        assertThat(receiveText(socket)).isEqualTo("hello");
    }

    private static void assertConnectedTo(InetSocketAddress peer, DatagramSocket socket) {
        assertThat(socket.isConnected()).isTrue();
        assertThat(socket.getRemoteSocketAddress()).isEqualTo(peer);
        assertThat(socket.getInetAddress()).isEqualTo(peer.getAddress());
        assertThat(socket.getPort()).isEqualTo(peer.getPort());
    }
}
