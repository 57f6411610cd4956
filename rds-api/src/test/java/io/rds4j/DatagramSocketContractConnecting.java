package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.net.SocketException;
import org.junit.jupiter.api.Test;

/** The part of {@link DatagramSocketContract} on connected sockets and absent peers. */
interface DatagramSocketContractConnecting extends DatagramSocketContractSupport {
    @Test
    default void connectBindsAndDisconnectForgetsThePeer() throws IOException {
        InetSocketAddress peer = addressOf(bound());
        DatagramSocket socket = unbound();
        socket.connect(peer.getAddress(), peer.getPort());
        assertThat(socket.isBound()).isTrue();
        assertThat(socket.isConnected()).isTrue();
        assertThat(socket.getRemoteSocketAddress()).isEqualTo(peer);

        socket.disconnect();
        socket.disconnect();
        assertThat(socket.isConnected()).isFalse();
        assertThat(socket.getRemoteSocketAddress()).isNull();
        assertThat(socket.getInetAddress()).isNull();
        assertThat(socket.getPort()).isEqualTo(-1);
    }

    @Test
    default void connectDiscardsWhatIsQueuedEvenFromTheChosenPeer() throws IOException {
        DatagramSocket socket = bound();
        DatagramSocket peer = bound();
        DatagramSocket stranger = bound();
        send(peer, "before", socket);
        send(stranger, "before", socket);
        awaitDelivered(peer);
        awaitDelivered(stranger);

        socket.connect(addressOf(peer));
        send(peer, "after", socket);
        assertThat(receiveText(socket)).isEqualTo("after");
    }

    @Test
    default void aConnectedSocketHearsOnlyItsPeersPort() throws IOException {
        DatagramSocket peer = bound();
        assertHearsOnly(peer, bound());
    }

    @Test
    default void aConnectedSocketHearsOnlyItsPeersAddress() throws IOException {
        DatagramSocket peer = patient(newSocket(Ports.free(), LOOPBACK));
        InetAddress otherLoopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 2});
        assertHearsOnly(peer, patient(newSocket(peer.getLocalPort(), otherLoopback)));
    }

    @Test
    default void connectingAgainChangesThePeer() throws IOException {
        DatagramSocket socket = bound();
        DatagramSocket first = bound();
        DatagramSocket second = bound();
        socket.connect(addressOf(first));
        socket.connect(addressOf(second));
        assertThat(socket.getRemoteSocketAddress()).isEqualTo(addressOf(second));

        send(first, "from the first", socket);
        awaitDelivered(first);
        send(second, "from the second", socket);
        assertThat(receiveText(socket)).isEqualTo("from the second");
    }

    @Test
    default void disconnectLiftsTheFilterAndKeepsThePort() throws IOException {
        int port = Ports.free();
        DatagramSocket socket = patient(newSocket(port, LOOPBACK));
        DatagramSocket stranger = bound();
        socket.connect(addressOf(bound()));
        send(stranger, "filtered", socket);
        awaitDelivered(stranger);

        socket.disconnect();
        assertThat(socket.getLocalPort()).isEqualTo(port);
        send(stranger, "welcome", socket);
        assertThat(receiveText(socket)).isEqualTo("welcome");
    }

    @Test
    default void aConnectedSendFillsInAMissingAddress() throws IOException {
        DatagramSocket peer = bound();
        DatagramSocket socket = bound();
        socket.connect(addressOf(peer));
        DatagramPacket packet = packet("implied");
        socket.send(packet);
        assertThat(packet.getSocketAddress()).isEqualTo(addressOf(peer));
        assertThat(receiveText(peer)).isEqualTo("implied");
    }

    @Test
    default void aConnectedSendTakesThePeersAddressAndNoOther() throws IOException {
        DatagramSocket peer = bound();
        DatagramSocket other = bound();
        DatagramSocket socket = bound();
        socket.connect(addressOf(peer));
        assertThatIllegalArgumentException().isThrownBy(() -> send(socket, "astray", other));
        send(socket, "named", peer);
        assertThat(receiveText(peer)).isEqualTo("named");
    }

    @Test
    default void connectRefusesAnUnusableAddress() throws IOException {
        int port = bound().getLocalPort();
        DatagramSocket socket = bound();
        assertThatThrownBy(() -> socket.connect(InetSocketAddress.createUnresolved("localhost", port)))
                .isInstanceOf(SocketException.class);
        assertThatThrownBy(() -> socket.connect(new InetSocketAddress(LOOPBACK, 0)))
                .isInstanceOf(SocketException.class);
        assertThatThrownBy(() -> socket.connect(LOOPBACK, 0)).isInstanceOf(UncheckedIOException.class);
        assertThatIllegalArgumentException().isThrownBy(() -> socket.connect(null));
        assertThatIllegalArgumentException().isThrownBy(() -> socket.connect(null, port));
        assertThatIllegalArgumentException().isThrownBy(() -> socket.connect(LOOPBACK, 65_536));
        assertThat(socket.isConnected()).isFalse();
    }

    @Test
    default void aConnectedSocketLearnsOnceThatNobodyListensAndCarriesOn() throws IOException {
        InetSocketAddress vacant = vacantAddress();
        DatagramSocket socket = awaitUnreachable(vacant);
        assertThat(socket.isClosed()).isFalse();
        assertNothingToReceive(socket);

        DatagramSocket latecomer = patient(newSocket(vacant));
        socket.send(packet("second try"));
        assertThat(receiveText(latecomer)).isEqualTo("second try");
    }

    @Test
    default void anUnconnectedSocketIsNotToldThatNobodyListens() throws IOException {
        InetSocketAddress vacant = vacantAddress();
        DatagramSocket socket = bound();
        socket.send(packet("anyone?", vacant));
        awaitUnreachable(vacant); // A later sender has been told, so ours would have been too.
        assertNothingToReceive(socket);
    }

    private DatagramSocket awaitUnreachable(InetSocketAddress vacant) throws IOException {
        DatagramSocket socket = bound();
        socket.connect(vacant);
        socket.send(packet("anyone?"));
        assertThatThrownBy(() -> receive(socket)).isInstanceOf(PortUnreachableException.class);
        return socket;
    }

    private void assertHearsOnly(DatagramSocket peer, DatagramSocket stranger) throws IOException {
        DatagramSocket socket = bound();
        socket.connect(addressOf(peer));
        send(stranger, "from a stranger", socket);
        awaitDelivered(stranger);
        send(peer, "from the peer", socket);
        assertThat(receiveText(socket)).isEqualTo("from the peer");
        assertNothingToReceive(socket);
    }
}
