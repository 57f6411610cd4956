package io.rds4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.NumberedStream;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** The part of {@link DatagramSocketContract} on what send and receive do with a packet. */
interface DatagramSocketContractTraffic extends DatagramSocketContractSupport {
    @Test
    default void aReceivedPacketCanBeSentStraightBack() throws IOException {
        DatagramSocket server = bound();
        DatagramSocket client = bound();
        send(client, "echo", server);
        DatagramPacket request = receive(server);
        assertThat(request.getSocketAddress()).isEqualTo(addressOf(client));

        server.send(request);
        DatagramPacket reply = receive(client);
        assertThat(textOf(reply)).isEqualTo("echo");
        assertThat(reply.getSocketAddress()).isEqualTo(addressOf(server));
    }

    @Test
    default void aSocketCanSendToItself() throws IOException {
        DatagramSocket socket = bound();
        send(socket, "note", socket);
        DatagramPacket packet = receive(socket);
        assertThat(textOf(packet)).isEqualTo("note");
        assertThat(packet.getSocketAddress()).isEqualTo(addressOf(socket));
    }

    @Test
    default void sendUsesOffsetAndLengthAndLeavesThemAlone() throws IOException {
        DatagramSocket receiver = bound();
        var packet = new DatagramPacket("..middle..".getBytes(UTF_8), 2, 6, addressOf(receiver));
        bound().send(packet);
        assertThat(receiveText(receiver)).isEqualTo("middle");
        assertThat(textOf(packet)).isEqualTo("middle");
    }

    @Test
    default void theArrayMayBeReusedOnceSendReturns() throws IOException {
        DatagramSocket receiver = bound();
        DatagramSocket sender = bound();
        DatagramPacket packet = packet("aaa", addressOf(receiver));
        sender.send(packet);
        Arrays.fill(packet.getData(), (byte) 'b');
        sender.send(packet);
        Arrays.fill(packet.getData(), (byte) 'c');

        assertThat(receiveText(receiver)).isEqualTo("aaa");
        assertThat(receiveText(receiver)).isEqualTo("bbb");
    }

    @Test
    default void whatIsSentJustBeforeCloseArrives() throws IOException {
        DatagramSocket receiver = bound();
        DatagramSocket sender = bound();
        send(sender, "last words", receiver);
        sender.close();
        assertThat(receiveText(receiver)).isEqualTo("last words");
    }

    @Test
    default void aMessageTooLongForThePacketIsCutAndTheRestDiscarded() throws IOException {
        DatagramSocket receiver = bound();
        DatagramSocket sender = bound();
        send(sender, "headtail", receiver);
        send(sender, "no room at all", receiver);
        send(sender, "next", receiver);

        var small = new DatagramPacket(new byte[4], 4);
        receiver.receive(small);
        assertThat(textOf(small)).isEqualTo("head");
        var empty = new DatagramPacket(new byte[0], 0);
        receiver.receive(empty);
        assertThat(empty.getSocketAddress()).isEqualTo(addressOf(sender));
        assertThat(receiveText(receiver)).isEqualTo("next");
    }

    @Test
    default void anEmptyMessageIsDelivered() throws IOException {
        DatagramSocket receiver = bound();
        DatagramSocket sender = bound();
        send(sender, "", receiver);
        DatagramPacket packet = receive(receiver);
        assertThat(packet.getLength()).isZero();
        assertThat(packet.getSocketAddress()).isEqualTo(addressOf(sender));
    }

    @Test
    default void theLargestUdpMessageArrivesWhole() throws IOException {
        assertArrivesWhole(bound(), 65_507);
    }

    @Test
    default void aMessageMayBeLargerThanTheSendBuffer() throws IOException {
        DatagramSocket sender = bound();
        sender.setSendBufferSize(1024);
        assertArrivesWhole(sender, 60_000);
    }

    @Test
    default void sendNeedsADestination() throws IOException {
        DatagramSocket socket = bound();
        assertThatIllegalArgumentException().isThrownBy(() -> socket.send(packet("nowhere")));
    }

    @Test
    default void sendRefusesPortZero() throws IOException {
        DatagramSocket socket = bound();
        assertThatThrownBy(() -> socket.send(packet("nowhere", new InetSocketAddress(LOOPBACK, 0))))
                .isInstanceOf(SocketException.class);
    }

    @Test
    default void aNullPacketIsRefused() throws IOException {
        DatagramSocket socket = bound();
        assertThatNullPointerException().isThrownBy(() -> socket.send(null));
        assertThatNullPointerException().isThrownBy(() -> socket.receive(null));
    }

    @Test
    default void aReusedPacketKeepsItsCapacity() throws IOException {
        DatagramSocket receiver = bound();
        var packet = new DatagramPacket(new byte[100], 100);
        assertThat(lengthReceived(receiver, packet, 50)).isEqualTo(50);
        assertThat(lengthReceived(receiver, packet, 5)).isEqualTo(5);
        assertThat(lengthReceived(receiver, packet, 80)).isEqualTo(80);
        assertThat(lengthReceived(receiver, packet, 0)).isZero();
        assertThat(lengthReceived(receiver, packet, 120)).isEqualTo(100);
    }

    @Test
    default void aReusedWindowKeepsItsCapacityAndItsBounds() throws IOException {
        DatagramSocket receiver = bound();
        byte[] array = ".".repeat(100).getBytes(UTF_8);
        var packet = new DatagramPacket(array, 10, 20);
        assertThat(lengthReceived(receiver, packet, 50)).isEqualTo(20);
        assertThat(lengthReceived(receiver, packet, 5)).isEqualTo(5);
        assertThat(lengthReceived(receiver, packet, 80)).isEqualTo(20);

        assertThat(packet.getData()).isSameAs(array);
        assertThat(packet.getOffset()).isEqualTo(10);
        assertThat(new String(array, UTF_8)).isEqualTo(".".repeat(10) + "x".repeat(20) + ".".repeat(70));
    }

    @Test
    default void aPacketKeepsItsCapacityFromOneSocketToAnother() throws IOException {
        var packet = new DatagramPacket(new byte[100], 100);
        assertThat(lengthReceived(bound(), packet, 5)).isEqualTo(5);
        assertThat(lengthReceived(bound(), packet, 80)).isEqualTo(80);
    }

    @Test
    default void packetsOverOneArrayEachKeepTheirOwnCapacity() throws IOException {
        DatagramSocket receiver = bound();
        byte[] array = new byte[100];
        var large = new DatagramPacket(array, 100);
        var small = new DatagramPacket(array, 20);
        assertThat(lengthReceived(receiver, large, 5)).isEqualTo(5);
        assertThat(lengthReceived(receiver, small, 5)).isEqualTo(5);
        assertThat(lengthReceived(receiver, large, 80)).isEqualTo(80);
        assertThat(lengthReceived(receiver, small, 80)).isEqualTo(20);
    }

    @Test
    default void aPacketKeepsItsCapacityThroughASendAndATimeout() throws IOException {
        DatagramSocket receiver = bound();
        var packet = new DatagramPacket(new byte[100], 100);
        assertThat(lengthReceived(receiver, packet, 5)).isEqualTo(5);
        receiver.send(packet);
        receiver.setSoTimeout(1);
        assertThatThrownBy(() -> receiver.receive(packet)).isInstanceOf(SocketTimeoutException.class);
        assertThat(packet.getLength()).isEqualTo(5);

        receiver.setSoTimeout(PATIENCE_MILLIS);
        assertThat(lengthReceived(receiver, packet, 80)).isEqualTo(80);
    }

    @Test
    default void aNewLengthOffsetOrArraySetsANewCapacity() throws IOException {
        DatagramSocket receiver = bound();
        var packet = new DatagramPacket(new byte[100], 100);
        assertThat(lengthReceived(receiver, packet, 50)).isEqualTo(50);
        packet.setLength(30);
        assertThat(lengthReceived(receiver, packet, 80)).isEqualTo(30);
        assertThat(lengthReceived(receiver, packet, 20)).isEqualTo(20);
        packet.setData(packet.getData(), 1, 20);
        assertThat(lengthReceived(receiver, packet, 80)).isEqualTo(20);
        assertThat(lengthReceived(receiver, packet, 10)).isEqualTo(10);
        packet.setData(new byte[100], 1, 10);
        assertThat(lengthReceived(receiver, packet, 80)).isEqualTo(10);
    }

    @Test
    default void aSocketDoesNotKeepAPacketAlive() throws IOException {
        DatagramSocket socket = bound();
        send(socket, "short", socket);
        var packet = new WeakReference<>(receive(socket));
        Await.until("the packet is collected", () -> {
            System.gc();
            return packet.refersTo(null);
        });
    }

    private int lengthReceived(DatagramSocket receiver, DatagramPacket into, int bytesSent) throws IOException {
        send(bound(), "x".repeat(bytesSent), receiver);
        receiver.receive(into);
        return into.getLength();
    }

    private void assertArrivesWhole(DatagramSocket sender, int bytes) throws IOException {
        DatagramSocket receiver = bound();
        var stream = NumberedStream.fixed(1, bytes);
        sender.send(new DatagramPacket(stream.payload(0), bytes, addressOf(receiver)));
        var packet = new DatagramPacket(new byte[bytes + 1], bytes + 1);
        receiver.receive(packet);
        stream.checker(1).check(packet);
    }
}
