package io.rds4j;

import static io.rds4j.LinuxKernel.DEADLINE;
import static io.rds4j.LinuxKernel.payload;
import static io.rds4j.Nodes.addressOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.Lab;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What must hold between a node of ours and the lab's kernel, whatever the transport and the addresses. */
abstract class LinuxKernelCases {
    static final int MIB = 1024 * 1024;

    private static final int[] SIZES = {0, 1, 4095, 4096, 4097, MIB};
    private static final AtomicInteger PORTS = new AtomicInteger(4000);

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final Transport transport;
    private final String kernelIp;
    private final List<String> ownIps;

    /** The first two of {@code ownIps} are each for one case, so that the kernel has never heard of them. */
    LinuxKernelCases(Transport transport, String kernelIp, List<String> ownIps) {
        this.transport = transport;
        this.kernelIp = kernelIp;
        this.ownIps = ownIps;
    }

    @BeforeAll
    static void awaitKernel() {
        LinuxKernel.awaitBoot();
    }

    @AfterEach
    void closeKernelSockets() throws IOException {
        LinuxKernel.run("close_all");
    }

    @Test
    void weSendFirstInEverySizeFromSeveralPorts() throws Exception {
        RdsNode node = node();
        for (int size : SIZES) {
            RdsSocket socket = bind(node, ownIps.get(0));
            InetSocketAddress kernel = bindKernel(MIB);
            Future<?> echoing = nodes.inBackground(() -> LinuxKernel.run("echo", kernel.getPort(), 1));

            socket.send(payload(size, size), kernel);
            socket.flush(DEADLINE);

            assertReceives(socket, kernel, size, size);
            echoing.get();
        }
        assertThat(node.stats().connections()).hasSize(1);
        assertThat(node.stats().counter("links_opened")).isOne();
    }

    @Test
    void theKernelSendsFirstInEverySizeFromSeveralPorts() throws IOException {
        RdsNode node = node();
        for (int size : SIZES) {
            RdsSocket socket = bind(node, ownIps.get(1));
            InetSocketAddress kernel = bindKernel(MIB);

            LinuxKernel.run("send", kernel.getPort(), addressOf(socket), size, 1, size);

            assertReceives(socket, kernel, size, size);
        }
        assertThat(node.stats().connections()).hasSize(1);
        assertThat(node.stats().counter("dials")).isZero();
    }

    @Test
    void pingsAreAnsweredInBothDirections() throws IOException {
        RdsNode node = node();
        InetAddress own = bind(node).getLocalAddress();
        InetSocketAddress kernel = bindKernel(MIB);

        assertThat(node.ping(kernel, DEADLINE)).isPositive();
        assertThat(LinuxKernel.run("ping", kernel.getPort(), own)).isEqualTo("0 bytes from port 0");
    }

    @Test
    void aFullKernelSocketPausesUsAndReleasesUs() throws Exception {
        RdsNode node = node();
        RdsSocket socket = bind(node);
        InetSocketAddress slow = bindKernel(32 * 1024);
        InetSocketAddress quick = bindKernel(MIB);
        socket.setSendBufferSize(128 * 1024);

        Future<?> sending = nodes.inBackground(() -> send(socket, slow, 0, 300, 4000));
        Await.until(
                "the kernel to pause us",
                DEADLINE,
                () -> node.stats().connections().stream()
                        .anyMatch(connection -> connection.pausedDestinations().contains(slow)));
        socket.send(payload(7, 100), quick);

        assertThat(LinuxKernel.receive(quick.getPort(), 7, 100)).containsExactly(7);
        assertThat(sending).isNotDone();
        assertThat(LinuxKernel.receive(slow.getPort(), 299, 4000)).isEqualTo(range(0, 300));
        sending.get();
    }

    @Test
    void ourFullSocketPausesTheKernelAndReleasesIt() throws Exception {
        RdsSocket socket = bind(node());
        InetSocketAddress kernel = bindKernel(MIB);
        socket.setReceiveBufferSize(64 * 1024);

        int untilPaused = Integer.parseInt(LinuxKernel.run("flood", kernel.getPort(), addressOf(socket), 4000));
        Future<?> sending = nodes.inBackground(
                () -> LinuxKernel.run("send", kernel.getPort(), addressOf(socket), untilPaused, 50, 4000));

        for (int number = 0; number < untilPaused + 50; number++) {
            assertReceives(socket, kernel, number, 4000);
        }
        sending.get();
    }

    @Test
    void withoutMemoryTheLinkIsHeldBackAndNothingIsLost() throws Exception {
        RdsNode node = nodes.node(builder -> patient(builder, transport).bufferBytes(MIB));
        RdsSocket socket = bind(node);
        InetSocketAddress kernel = bindKernel(MIB);

        // The socket's own limit is above the node's, so the map cannot stop the kernel in time.
        Future<?> sending =
                nodes.inBackground(() -> LinuxKernel.run("send", kernel.getPort(), addressOf(socket), 0, 30, 100_000));
        Await.until("the link to be held back", DEADLINE, () -> node.stats().counter("links_held_back") > 0);

        assertThat(node.stats().receiveBufferBytes()).isLessThanOrEqualTo(MIB / 2);
        for (int number = 0; number < 30; number++) {
            assertReceives(socket, kernel, number, 100_000);
        }
        sending.get();
    }

    @Test
    void whatWeSendSurvivesCutLinks() throws Exception {
        RdsNode node = node();
        RdsSocket socket = bind(node);
        InetSocketAddress kernel = bindKernel(16 * MIB);
        int sent = 0;

        for (int cuts = 0; cuts < 4 || node.stats().counter("messages_resent") == 0; cuts++, sent += 30) {
            assertThat(cuts).as("cuts that caught nothing in flight").isLessThan(40);
            node.ping(kernel, DEADLINE);
            send(socket, kernel, sent, 30, 9000);
            cutLink(node, cuts);
        }
        socket.flush(DEADLINE);
        send(socket, kernel, sent, 1, 9000);

        assertThat(LinuxKernel.receive(kernel.getPort(), sent, 9000)).isEqualTo(range(0, sent + 1));
        assertThat(node.stats().counter("datagrams_undelivered")).isZero();
    }

    @Test
    void whatTheKernelSendsSurvivesOurResets() throws Exception {
        RdsNode node = node();
        RdsSocket socket = bind(node);
        InetSocketAddress kernel = bindKernel(MIB);
        socket.setReceiveBufferSize(64 * 1024);

        Future<?> sending =
                nodes.inBackground(() -> LinuxKernel.run("send", kernel.getPort(), addressOf(socket), 0, 400, 9000));
        for (int number = 0; number < 400; number++) {
            assertReceives(socket, kernel, number, 9000);
            if (number % 80 == 10) {
                node.resetLinks();
            }
        }
        sending.get();

        node.ping(kernel, DEADLINE);
        assertThat(socket.poll(datagram -> {}, 1)).isZero();
        assertThat(node.stats().counter("links_lost")).isPositive();
    }

    @Test
    void aProcessThatIsKilledAndRestartedRepeatsNothingAndLosesNothingThatItWasToldHadArrived() throws Exception {
        InetSocketAddress kernel = bindKernel(16 * MIB);
        int afterRestart = 1_000_000;
        try (ChildJvm first = ChildJvm.of(Doomed.class)
                .jvmFlags(Lab.rdmaFlags())
                .jvmFlags("-XX:TieredStopAtLevel=1")
                .start(transport.name(), ownIps.get(2), kernelIp, Integer.toString(kernel.getPort()))) {
            first.awaitLine("in mid-stream", DEADLINE);
            first.kill();
            first.awaitExit();
        }
        RdsNode node = node();
        RdsSocket socket = bind(node);

        node.ping(kernel, DEADLINE);
        send(socket, kernel, afterRestart, 50, 1000);
        node.resetLinks();
        socket.flush(DEADLINE);

        List<Integer> arrived = LinuxKernel.receive(kernel.getPort(), afterRestart + 49, 1000);
        int beforeKill = arrived.size() - 50;
        assertThat(beforeKill).isGreaterThanOrEqualTo(Doomed.FLUSHED);
        assertThat(arrived.subList(0, beforeKill)).isEqualTo(range(0, beforeKill));
        assertThat(arrived.subList(beforeKill, arrived.size())).isEqualTo(range(afterRestart, 50));
    }

    /** Ends the link, by turns in whichever ways the transport has. */
    void cutLink(RdsNode node, int turn) throws IOException {
        node.resetLinks();
    }

    RdsNode node() {
        return nodes.node(builder -> patient(builder, transport));
    }

    RdsSocket bind(RdsNode node) throws IOException {
        return bind(node, ownIps.get(2));
    }

    InetSocketAddress bindKernel(int receiveBytes) throws IOException {
        return bindKernel(kernelIp, receiveBytes);
    }

    static InetSocketAddress bindKernel(String ip, int receiveBytes) throws IOException {
        InetSocketAddress address = new InetSocketAddress(ip, PORTS.incrementAndGet());
        LinuxKernel.run("bind", address, receiveBytes);
        return address;
    }

    static RdsSocket bind(RdsNode node, String ip) throws IOException {
        RdsSocket socket = node.bind(new InetSocketAddress(ip, PORTS.incrementAndGet()));
        socket.setSoTimeout((int) DEADLINE.toMillis());
        return socket;
    }

    static void send(RdsSocket from, InetSocketAddress to, int first, int count, int size) throws IOException {
        for (int number = first; number < first + count; number++) {
            from.send(payload(number, size), to);
        }
    }

    static void assertReceives(RdsSocket socket, InetSocketAddress from, int number, int size) throws IOException {
        ByteBuffer arrived = ByteBuffer.allocate(size);
        assertThat(socket.receive(arrived)).isEqualTo(from);
        assertThat(arrived.flip().mismatch(payload(number, size)))
                .as("the first wrong byte of datagram %d", number)
                .isEqualTo(-1);
    }

    static List<Integer> range(int first, int count) {
        return IntStream.range(first, first + count).boxed().toList();
    }

    /** An emulated kernel on a busy machine can be silent for long. */
    static RdsNode.Builder patient(RdsNode.Builder builder, Transport transport) {
        return builder.transport(transport)
                .silenceTimeout(Duration.ofSeconds(30))
                .deliveryTimeout(DEADLINE);
    }

    /** Streams until it is killed. */
    static final class Doomed {
        static final int FLUSHED = 100;

        public static void main(String[] args) throws IOException {
            RdsSocket socket =
                    bind(patient(RdsNode.builder(), Transport.valueOf(args[0])).build(), args[1]);
            InetSocketAddress kernel = new InetSocketAddress(args[2], Integer.parseInt(args[3]));
            send(socket, kernel, 0, FLUSHED, 1000);
            socket.flush(DEADLINE);
            send(socket, kernel, FLUSHED, FLUSHED, 1000);
            System.out.println("in mid-stream");
            send(socket, kernel, 2 * FLUSHED, 2000, 1000);
            socket.receive(datagram -> {});
        }
    }
}
