package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static io.rds4j.Nodes.bind;
import static io.rds4j.Nodes.receive;
import static io.rds4j.Nodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.NumberedStream;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Our own nodes, in the dialect of Linux's RDS over TCP. */
class LinuxTcpTest {
    private static final int MIB = 1024 * 1024;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final LinuxLoopback addresses = new LinuxLoopback();
    private final InetAddress smaller = addresses.next();
    private final InetAddress larger = addresses.next();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void eitherAddressMaySendFirstAndPortsShareOneConnection(boolean smallerFirst) throws IOException {
        RdsNode first = linuxNode();
        RdsNode second = linuxNode();
        InetAddress firstIp = smallerFirst ? smaller : larger;
        InetAddress secondIp = smallerFirst ? larger : smaller;

        for (int size : new int[] {0, 1, 4095, 4096, 4097, MIB}) {
            RdsSocket from = bind(first, new InetSocketAddress(firstIp, 0));
            RdsSocket to = bind(second, new InetSocketAddress(secondIp, 0));
            NumberedStream stream = NumberedStream.fixed(size, size);
            ByteBuffer arrived = ByteBuffer.allocate(size);

            from.send(ByteBuffer.wrap(stream.payload(0)), addressOf(to));
            assertThat(to.receive(arrived)).isEqualTo(addressOf(from));
            to.send(arrived.flip(), addressOf(from));
            assertThat(from.receive(arrived.clear())).isEqualTo(addressOf(to));
            stream.checker(1).check(arrived.flip());
            from.flush(Await.DEADLINE);
        }

        assertThat(first.ping(new InetSocketAddress(secondIp, 9), Await.DEADLINE))
                .isPositive();
        assertThat(first.stats().connections())
                .singleElement()
                .satisfies(connection -> assertThat(connection.transport()).isEqualTo(Transport.LINUX_TCP));
    }

    @Test
    void socketsAtOneAddressReachEachOther() throws IOException {
        RdsNode node = linuxNode();
        RdsSocket from = bind(node, new InetSocketAddress(smaller, 0));
        RdsSocket to = bind(node, new InetSocketAddress(smaller, 0));
        RdsSocket elsewhere = bind(node, new InetSocketAddress(larger, 0));

        send(from, addressOf(to), "same address");
        send(elsewhere, addressOf(from), "same node");
        from.flush(Await.DEADLINE);

        assertThat(receive(to).text()).isEqualTo("same address");
        assertThat(receive(from).text()).isEqualTo("same node");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStreamSurvivesResetsAtBothEnds(boolean fromSmaller) throws Exception {
        RdsNode sender = linuxNode();
        RdsNode receiver = linuxNode();
        RdsSocket from = bind(sender, new InetSocketAddress(fromSmaller ? smaller : larger, 0));
        RdsSocket to = bind(receiver, new InetSocketAddress(fromSmaller ? larger : smaller, 0));
        NumberedStream stream = NumberedStream.mixed(7, MIB);
        int total = 20_000;
        to.setReceiveBufferSize(64 * 1024);
        from.setSendBufferSize(256 * 1024);

        Future<?> sending = sendAll(from, addressOf(to), stream, total);
        NumberedStream.Checker checker = stream.checker(total);
        while (!checker.isComplete()) {
            to.receive(datagram -> checker.check(datagram.payload()));
            if (checker.count() % 1000 == 0) {
                (checker.count() % 2000 == 0 ? sender : receiver).resetLinks();
            }
        }
        sending.get();

        assertThat(to.poll(datagram -> {}, 1)).isZero();
        assertThat(sender.stats().counter("links_lost")).isPositive();
    }

    @Test
    void aFullSocketPausesItsSenderAndNoOtherPort() throws Exception {
        RdsNode sender = linuxNode();
        RdsNode receiver = linuxNode();
        RdsSocket from = bind(sender, new InetSocketAddress(smaller, 0));
        RdsSocket slow = bind(receiver, new InetSocketAddress(larger, 0));
        RdsSocket quick = bind(receiver, new InetSocketAddress(larger, 0));
        NumberedStream stream = NumberedStream.fixed(3, 8192);
        slow.setReceiveBufferSize(64 * 1024);

        Future<?> sending = sendAll(from, addressOf(slow), stream, 1000);
        Await.until(
                "the sender to be paused",
                () -> sender.stats().connections().stream()
                        .anyMatch(connection -> connection.pausedDestinations().contains(addressOf(slow))));
        send(from, addressOf(quick), "not held up");

        assertThat(receive(quick).text()).isEqualTo("not held up");
        NumberedStream.Checker checker = stream.checker(1000);
        while (!checker.isComplete()) {
            slow.receive(datagram -> checker.check(datagram.payload()));
        }
        sending.get();
    }

    @Test
    void anAbsentPeerIsTriedUntilItAppears() throws IOException {
        RdsNode early = linuxNode();
        RdsSocket from = bind(early, new InetSocketAddress(larger, 0));
        InetSocketAddress late = new InetSocketAddress(smaller, 4000);

        send(from, late, "early");
        Await.until("a dial to fail", () -> early.stats().counter("dials_failed") > 0);

        assertThat(receive(bind(linuxNode(), late)).text()).isEqualTo("early");
    }

    @Test
    void whatNeverHadALinkCertainlyDidNotArrive() throws IOException {
        RdsNode node =
                nodes.node(builder -> builder.transport(Transport.LINUX_TCP).deliveryTimeout(Duration.ofMillis(200)));
        RdsSocket from = bind(node, new InetSocketAddress(smaller, 0));

        send(from, new InetSocketAddress(larger, 4000), "nobody");

        assertThatThrownBy(() -> from.flush(Await.DEADLINE))
                .isInstanceOfSatisfying(
                        UndeliveredException.class,
                        failure -> assertThat(failure.mayHaveArrived()).isFalse());
    }

    @Test
    void aReceiverThatClosesAtOnceStillAcknowledges() throws IOException {
        RdsNode receiver = linuxNode();
        RdsNode sender = linuxNode();
        RdsSocket from = bind(sender, new InetSocketAddress(smaller, 0));
        RdsSocket to = bind(receiver, new InetSocketAddress(larger, 0));

        for (int i = 0; i < 100; i++) {
            send(from, addressOf(to), "number " + i);
        }
        for (int i = 0; i < 100; i++) {
            receive(to);
        }
        receiver.close();

        from.flush(Await.DEADLINE);
        assertThat(sender.stats().counter("datagrams_acknowledged")).isEqualTo(100);
    }

    @Test
    void anAddressHasOneNodeAndPortsAreNotTcpPorts() throws IOException {
        RdsNode node = linuxNode();
        InetSocketAddress address = new InetSocketAddress(smaller, 16385);
        RdsSocket socket = bind(node, address);

        assertThatThrownBy(() -> node.bind(address))
                .isInstanceOf(BindException.class)
                .hasMessageContaining("in use");
        assertThatThrownBy(() -> linuxNode().bind(new InetSocketAddress(smaller, 4000)))
                .isInstanceOf(BindException.class)
                .hasMessageContaining("one node");
        assertThatThrownBy(() -> node.bind(new InetSocketAddress(4000)))
                .isInstanceOf(BindException.class)
                .hasMessageContaining("wildcard");
        socket.close();
        assertThat(addressOf(bind(node, address))).isEqualTo(address);
    }

    @Test
    void reservedPortsAndOversizeDatagramsAreErrors() throws IOException {
        RdsNode node = linuxNode();
        RdsSocket socket = bind(node, new InetSocketAddress(smaller, 0));

        assertThatThrownBy(() -> node.bind(new InetSocketAddress(smaller, 1)))
                .isInstanceOf(BindException.class)
                .hasMessageContaining("reserves");
        assertThatThrownBy(() -> send(socket, new InetSocketAddress(larger, 1), "probe"))
                .isInstanceOf(SocketException.class)
                .hasMessageContaining("reserves");
        assertThatThrownBy(() -> send(socket, new InetSocketAddress(larger, 0), "ping"))
                .isInstanceOf(SocketException.class)
                .hasMessageContaining("port 0");
        assertThatThrownBy(() -> socket.send(ByteBuffer.allocate(MIB + 1), new InetSocketAddress(larger, 4000)))
                .isInstanceOf(SocketException.class)
                .hasMessageContaining("Linux allows 1 MiB");
    }

    private RdsNode linuxNode() {
        return nodes.node(Transport.LINUX_TCP);
    }

    private Future<?> sendAll(RdsSocket from, InetSocketAddress to, NumberedStream stream, int total) {
        return nodes.inBackground(() -> {
            for (int i = 0; i < total; i++) {
                from.send(ByteBuffer.wrap(stream.payload(i)), to);
            }
            from.flush(Await.DEADLINE);
        });
    }
}
