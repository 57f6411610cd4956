package io.rds4j.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.DatagramHandler;
import io.rds4j.PeerEvent;
import io.rds4j.RdsExchange;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.fixtures.NumberedStream;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** With a node of release 0.1.0, each call for services works or fails at once with the reason. */
class ServicesWithOldPeerTest {
    private static final Duration LONG = Duration.ofHours(1);

    @TempDir
    static Path statsDirectory;

    private static Peer old;

    private RdsNode node;
    private RdsSocket socket;
    private InetSocketAddress address;

    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest
    @EnumSource(names = {"TCP", "SHARED_MEMORY"})
    @interface OnEachTransport {}

    @BeforeAll
    static void startOld() {
        old = new Peer(Version.OLD, statsDirectory);
    }

    @AfterAll
    static void endOld() {
        old.close();
    }

    @AfterEach
    void closeOurs() {
        node.close();
    }

    @OnEachTransport
    void everyWayToSendWorks(Transport transport) throws Exception {
        open(transport);
        NumberedStream stream = Traffic.LARGE.from(node.stats().nodeId());
        SocketAddress name = InetSocketAddress.createUnresolved("localhost", address.getPort());
        Peer.Answer received = old.start("receive", Traffic.LARGE, 1, "steadily");

        for (int i = 0; i < Traffic.LARGE.count; i++) {
            ByteBuffer data = ByteBuffer.wrap(stream.payload(i));
            switch (i % 3) {
                case 0 -> socket.sendAsync(data, name, LONG).get();
                case 1 -> socket.send(new ByteBuffer[] {data.slice(0, 10), data.position(10)}, address);
                default -> {
                    InetSocketAddress absent = Ports.freeAddress();
                    assertThat(socket.trySendToAll(data, List.of(address, absent)))
                            .isEmpty();
                    assertThat(socket.cancelSentTo(absent)).isOne();
                }
            }
            socket.whenDelivered(address).get();
        }

        received.await();
        assertThat(old.call("close")).isEqualTo("0");
    }

    @OnEachTransport
    void itsBacklogWaitsThroughOurRestartsAndItsSenderMeansItsNode(Transport transport) throws Exception {
        open(transport);
        SocketAddress ours = socket.getLocalSocketAddress();
        int total = Traffic.SMALL.count;
        List<SocketAddress> senders = new ArrayList<>();
        List<NumberedStream.Checker> checker = new ArrayList<>();
        DatagramHandler check = datagram -> {
            if (senders.isEmpty()) {
                checker.add(Traffic.SMALL.from(datagram.sourceNode()).checker(total));
            }
            checker.get(0).check(datagram.payload());
            senders.add(datagram.sender());
        };
        socket.setReceiveBufferSize(64 << 10);
        Peer.Answer sent = old.start("send", Traffic.SMALL, socket.getLocalPort());

        socket.receive(check);
        socket.shutdownInput();
        assertThatThrownBy(() -> {
                    while (true) {
                        socket.receive(check);
                    }
                })
                .hasMessageContaining("has ended");
        assertThat(senders.size()).isLessThan(total);
        node.close();
        node = builder(transport).build();
        socket = node.bind(ours);
        while (senders.size() < total) {
            socket.receive(check);
        }
        sent.await();

        assertThat(Set.copyOf(senders)).hasSize(1);
        socket.sendAsync(ByteBuffer.allocate(1), senders.get(0), LONG).get();
        assertThat(old.call("close")).isEqualTo("1");
        RdsSocket successor = node.bind(address);
        assertThatThrownBy(socket.sendAsync(ByteBuffer.allocate(1), senders.get(0), LONG)::get)
                .hasMessageContaining("PEER_LOST");
        assertThat(successor.poll(datagram -> {}, 1)).isZero();
    }

    @OnEachTransport
    void itIsWatchedWithoutANameAndARequestFailsAtOnce(Transport transport) throws Exception {
        open(transport);
        BlockingQueue<PeerEvent> events = new LinkedBlockingQueue<>();
        socket.watch(address, events::add);
        PeerEvent up = events.take();
        assertThat(up).returns(true, PeerEvent::isUp).returns("", PeerEvent::nodeName);

        assertThatThrownBy(RdsExchange.over(socket).request(ByteBuffer.allocate(1), address, LONG)::get)
                .hasMessageContaining("did not run")
                .hasMessageContaining("0.1.0");

        assertThat(old.call("close")).isEqualTo("0");
        assertThat(events.take()).returns(false, PeerEvent::isUp).returns(up.node(), PeerEvent::node);
    }

    @OnEachTransport
    void aWatchSeesOneOfItsSocketsCloseWhileTheLinkStays(Transport transport) throws Exception {
        open(transport);
        node.close();
        node = builder(transport).deliveryTimeout(Duration.ofSeconds(4)).build(); // A heartbeat each second.
        socket = node.bind(null);
        int port = Integer.parseInt(old.call("bind-another"));
        socket.sendAsync(ByteBuffer.allocate(1), address, LONG).get();
        BlockingQueue<PeerEvent> events = new LinkedBlockingQueue<>();
        socket.watch(new InetSocketAddress(address.getAddress(), port), events::add);
        assertThat(events.take().isUp()).isTrue();

        old.call("close-another");

        assertThat(events.take().isUp()).isFalse();
        assertThat(old.call("close")).isEqualTo("1");
    }

    private void open(Transport transport) throws IOException {
        address =
                new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(old.call("open", transport)));
        node = builder(transport).build();
        socket = node.bind(Ports.freeAddress());
    }

    private static RdsNode.Builder builder(Transport transport) {
        return RdsNode.builder().transport(transport).silenceTimeout(LONG).handshakeTimeout(LONG);
    }
}
