package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.NumberedStream;
import io.rds4j.fixtures.SoftRoce;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs in a guest, started by {@link RdmaLabTest}. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RdmaCases {
    static final int MIB = 1024 * 1024;

    /** Less than the 30 s between heartbeats, which would make up for a missed wake-up. */
    private static final int MAX_GAP_MILLIS = 20_000;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    /** Emulation is slow, and no link here should be replaced for that. */
    static RdsNode.Builder patient(RdsNode.Builder builder) {
        Duration limit = Duration.ofMinutes(2);
        return builder.handshakeTimeout(limit).silenceTimeout(limit).deliveryTimeout(limit);
    }

    @AfterEach
    void liftTheLockedMemoryLimit() throws IOException {
        SoftRoce.limitLockedMemory("unlimited");
    }

    @AfterAll
    static void endTheEcho() throws IOException {
        try (RdsNode node = patient(RdsNode.builder()).transport(Transport.TCP).build();
                RdsSocket socket = node.bind(new InetSocketAddress(0))) {
            socket.send(ByteBuffer.allocate(0), RdmaEcho.ADDRESS);
            socket.flush(Await.DEADLINE);
        }
    }

    @Test
    void largeDatagramsTravelInChainsWithFewCompletions() throws Exception {
        RdsNode sender = node(Transport.RDMA);
        RdsNode receiver = node(Transport.RDMA);
        RdsSocket from = bind(sender);
        RdsSocket to = bind(receiver);
        NumberedStream stream = NumberedStream.fixed(1, MIB);

        Future<?> sending = send(stream, 24, from, Nodes.addressOf(to));
        receiveAll(stream.checker(24), to);
        sending.get();

        NodeStats sent = sender.stats();
        long requests = sent.counter("frames_sent");
        assertThat(link(sender).transport()).isEqualTo(Transport.RDMA);
        assertThat(sent.counter("links_opened")).isOne();
        assertThat(requests / sent.counter("send_completions")).isGreaterThanOrEqualTo(8);
        assertThat(requests / sent.counter("send_posts")).isGreaterThanOrEqualTo(4);
        NodeStats received = receiver.stats();
        assertThat(received.counter("receive_refills")).isEqualTo(received.counter("frames_received") / 16);
    }

    @Test
    void aSlowReaderNeverMakesTheAdapterRefuseAFrame() throws Exception {
        long notReadyBefore = SoftRoce.receiverNotReadyEvents();
        long packetsBefore = SoftRoce.counter("rcvd_pkts");
        RdsNode sender = node(Transport.RDMA);
        RdsSocket from = bind(sender);
        RdsSocket to = bind(node(Transport.RDMA));
        to.setReceiveBufferSize(MIB);
        NumberedStream stream = NumberedStream.mixed(2, MIB);
        NumberedStream.Checker checker = stream.checker(12_000);

        // Each of these is a frame. Large ones would fill the link's window before they used up its credits.
        for (int i = 0; i < 500; i++) {
            var unused = from.sendAsync(ByteBuffer.allocate(1), Nodes.addressOf(to), Duration.ofMinutes(2));
        }
        for (int i = 0; i < 500; i++) {
            to.receive(ByteBuffer.allocate(1));
        }
        Future<?> sending = send(stream, 12_000, from, Nodes.addressOf(to));
        for (int round = 0; round < 3; round++) {
            Await.until(
                    "the reader has paused the sender",
                    () -> sender.stats().connections().stream()
                            .anyMatch(connection ->
                                    !connection.pausedDestinations().isEmpty()));
            for (int i = 0; i < 2000; i++) {
                receiveNext(checker, to);
            }
        }
        receiveAll(checker, to);
        sending.get();

        assertThat(sender.stats().counter("credit_stalls")).isPositive();
        assertThat(sender.stats().counter("links_opened")).isOne();
        assertThat(SoftRoce.counter("rcvd_pkts")).isGreaterThan(packetsBefore + 1000);
        assertThat(SoftRoce.receiverNotReadyEvents()).isEqualTo(notReadyBefore);
    }

    @Test
    void resettingLinksLosesNothingAndLeavesNothingOnTheDevice() throws Exception {
        String resourcesBefore;
        try (RdsNode opensTheDevice = node(Transport.RDMA)) {
            bind(opensTheDevice);
            resourcesBefore = SoftRoce.resources();
        }
        RdsNode sender = node(Transport.RDMA);
        RdsNode receiver = node(Transport.RDMA);
        RdsSocket to = bind(receiver);
        NumberedStream stream = NumberedStream.uniform(3, 8, 200_000);
        NumberedStream.Checker checker = stream.checker(150);

        Future<?> sending = send(stream, 150, bind(sender), Nodes.addressOf(to));
        for (int i = 1; !checker.isComplete(); i++) {
            receiveNext(checker, to);
            if (i % 20 == 0) {
                (i % 40 == 0 ? sender : receiver).resetLinks();
            }
        }
        sending.get();

        assertThat(sender.stats().counter("links_opened")).isGreaterThan(1);
        sender.close();
        receiver.close();
        assertThat(SoftRoce.resources()).isEqualTo(resourcesBefore);
    }

    @Test
    void rdmaNamesWhatIsMissingAtBind() throws IOException {
        assertThatExceptionOfType(SocketException.class)
                .isThrownBy(() -> Nodes.bind(node(Transport.RDMA)))
                .withMessageContaining("no RDMA device has the address 127.0.0.1");

        SoftRoce.limitLockedMemory(Integer.toString(8 * MIB));
        assertThatExceptionOfType(SocketException.class)
                .isThrownBy(() -> bind(node(Transport.RDMA)))
                .withMessageContainingAll("only 8192 KiB", "locked-memory limit");
    }

    @Test
    void autoMovesToTcpWhenASlabCannotBePinned() throws Exception {
        RdsNode node = node(Transport.AUTO);
        RdsSocket socket = bind(node);
        echoOnce(socket);
        assertThat(link(node).transport()).isEqualTo(Transport.RDMA);
        SoftRoce.limitLockedMemory(Integer.toString(3 * MIB / 2)); // Enough for a new link, but not for its payload.
        NumberedStream stream = NumberedStream.fixed(4, MIB);

        Future<?> sending = send(stream, 2, socket, RdmaEcho.ADDRESS);
        receiveAll(stream.checker(2), socket);
        sending.get();

        assertThat(link(node).transport()).isEqualTo(Transport.TCP);
        assertThat(link(node).transportReason()).contains("locked-memory limit");
    }

    @Test
    @Order(Integer.MAX_VALUE) // The device does not come back.
    void autoUsesRdmaBetweenHostsAndTcpOnceTheDeviceIsDeleted() throws Exception {
        RdsNode node = node(Transport.AUTO);
        RdsSocket socket = bind(node);
        NumberedStream stream = NumberedStream.uniform(5, 8, 100_000);
        NumberedStream.Checker checker = stream.checker(600);

        Future<?> sending = send(stream, 600, socket, RdmaEcho.ADDRESS);
        while (checker.count() < 50) {
            receiveNext(checker, socket);
        }
        assertThat(link(node).transport()).isEqualTo(Transport.RDMA);
        assertThat(SoftRoce.receiverNotReadyEvents()).isZero();
        SoftRoce.delete();
        assertThat(sending).as("the stream, which the buffers cannot hold").isNotDone();
        receiveAll(checker, socket);
        sending.get();

        assertThat(link(node).transport()).isEqualTo(Transport.TCP);
        assertThat(link(node).transportReason()).contains("not RDMA", "device");
        assertThat(node.stats().counter("datagrams_undelivered")).isZero();
    }

    private RdsNode node(Transport transport) {
        return nodes.node(builder -> patient(builder).transport(transport));
    }

    private Future<?> send(NumberedStream stream, int count, RdsSocket from, InetSocketAddress to) {
        return nodes.inBackground(() -> {
            for (int number = 0; number < count; number++) {
                from.send(ByteBuffer.wrap(stream.payload(number)), to);
            }
            from.flush(Await.DEADLINE);
        });
    }

    private static void echoOnce(RdsSocket socket) throws IOException {
        Nodes.send(socket, RdmaEcho.ADDRESS, "hello");
        assertThat(Nodes.receive(socket).text()).isEqualTo("hello");
    }

    private static void receiveAll(NumberedStream.Checker checker, RdsSocket socket) throws IOException {
        while (!checker.isComplete()) {
            receiveNext(checker, socket);
        }
    }

    private static void receiveNext(NumberedStream.Checker checker, RdsSocket socket) throws IOException {
        socket.receive(datagram -> checker.check(datagram.payload()));
        socket.setSoTimeout(MAX_GAP_MILLIS);
    }

    private static RdsSocket bind(RdsNode node) throws IOException {
        return Nodes.bind(node, new InetSocketAddress(SoftRoce.address(), 0));
    }

    private static ConnectionStats link(RdsNode node) {
        return node.stats().connections().get(0);
    }
}
