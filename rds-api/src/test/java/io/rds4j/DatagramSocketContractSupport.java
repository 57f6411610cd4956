package io.rds4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;

/** What the parts of {@link DatagramSocketContract} need from an implementation, and the steps that they share. */
interface DatagramSocketContractSupport {
    InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    int PATIENCE_MILLIS = (int) Await.DEADLINE.toMillis();

    DatagramSocket newSocket() throws SocketException;

    DatagramSocket newSocket(int port) throws SocketException;

    DatagramSocket newSocket(int port, InetAddress address) throws SocketException;

    DatagramSocket newSocket(SocketAddress address) throws SocketException;

    /** Returns once all that {@code sender} has sent was queued, or filtered out, by the receiving socket. */
    void awaitDelivered(DatagramSocket sender) throws IOException;

    DatagramSocket closeAfterTest(DatagramSocket socket);

    default DatagramSocket unbound() throws SocketException {
        return patient(newSocket((SocketAddress) null));
    }

    default DatagramSocket bound() throws SocketException {
        return patient(newSocket(0, LOOPBACK));
    }

    /** Makes a receive that would hang fail instead. */
    default DatagramSocket patient(DatagramSocket socket) throws SocketException {
        closeAfterTest(socket).setSoTimeout(PATIENCE_MILLIS);
        return socket;
    }

    /** An address that was ours a moment ago, so nothing else listens there. */
    default InetSocketAddress vacantAddress() throws SocketException {
        try (DatagramSocket socket = newSocket(Ports.free(), LOOPBACK)) {
            return addressOf(socket);
        }
    }

    default InetSocketAddress addressOf(DatagramSocket socket) {
        return new InetSocketAddress(LOOPBACK, socket.getLocalPort());
    }

    default DatagramPacket packet(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return new DatagramPacket(bytes, bytes.length);
    }

    default DatagramPacket packet(String text, SocketAddress to) {
        DatagramPacket packet = packet(text);
        packet.setSocketAddress(to);
        return packet;
    }

    default String textOf(DatagramPacket packet) {
        return new String(packet.getData(), packet.getOffset(), packet.getLength(), UTF_8);
    }

    default void send(DatagramSocket from, String text, DatagramSocket to) throws IOException {
        from.send(packet(text, addressOf(to)));
    }

    default DatagramPacket receive(DatagramSocket socket) throws IOException {
        var packet = new DatagramPacket(new byte[100], 100);
        socket.receive(packet);
        return packet;
    }

    default String receiveText(DatagramSocket socket) throws IOException {
        return textOf(receive(socket));
    }

    default void assertNothingToReceive(DatagramSocket socket) throws SocketException {
        socket.setSoTimeout(50);
        assertThatThrownBy(() -> receive(socket)).isInstanceOf(SocketTimeoutException.class);
        socket.setSoTimeout(PATIENCE_MILLIS);
    }
}
