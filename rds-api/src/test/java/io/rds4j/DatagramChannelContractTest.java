package io.rds4j;

import static io.rds4j.Channels.PATIENCE_MILLIS;
import static io.rds4j.Channels.awaitDelivered;
import static io.rds4j.Channels.blockedIn;
import static io.rds4j.Channels.bytes;
import static io.rds4j.Channels.receive;
import static io.rds4j.Channels.send;
import static io.rds4j.Channels.text;
import static io.rds4j.Nodes.ANY_LOOPBACK_PORT;
import static java.nio.channels.SelectionKey.OP_READ;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.Selector;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.nio.channels.spi.SelectorProvider;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The same calls give the same results on the JDK's {@link DatagramChannel} and on ours. */
@ParameterizedClass
@MethodSource(Channels.BOTH_PROVIDERS)
class DatagramChannelContractTest {
    @RegisterExtension
    static final Channels CHANNELS = new Channels();

    @Parameter
    SelectorProvider provider;

    private DatagramChannel channel;
    private DatagramChannel peer;

    @BeforeEach
    void bindBoth() throws IOException {
        channel = CHANNELS.bound(provider);
        peer = CHANNELS.bound(provider);
    }

    @Test
    void aNewChannelIsOpenBlockingAndUnbound() throws IOException {
        DatagramChannel fresh = CHANNELS.unbound(provider);

        assertThat(fresh.isOpen() && fresh.isBlocking()).isTrue();
        assertThat(fresh.isConnected()).isFalse();
        assertThat(fresh.getLocalAddress()).isNull();
        assertThat(fresh.getRemoteAddress()).isNull();
        assertThat(fresh.provider()).isSameAs(provider);
    }

    @Test
    void aDatagramMovesBetweenThePositionsAndTheLimits() throws IOException {
        ByteBuffer data = bytes("..hello..").position(2).limit(7).asReadOnlyBuffer();
        ByteBuffer into = ByteBuffer.allocateDirect(20).put((byte) '>');

        assertThat(peer.send(data, channel.getLocalAddress())).isEqualTo(5);

        assertThat(data.position()).isEqualTo(7);
        assertThat(channel.receive(into)).isEqualTo(peer.getLocalAddress());
        assertThat(text(into)).isEqualTo(">hello");
    }

    @Test
    void whatDoesNotFitIsDiscarded() throws IOException {
        for (String text : List.of("too long", "no room", "", "next")) {
            send(peer, text, channel);
        }
        ByteBuffer into = ByteBuffer.allocate(3);

        assertThat(channel.receive(into)).isNotNull();
        assertThat(channel.receive(into)).isNotNull();

        assertThat(text(into)).isEqualTo("too");
        assertThat(receive(channel)).isEmpty();
        assertThat(receive(channel)).isEqualTo("next");
    }

    @Test
    void aNonBlockingChannelWithNothingReturnsAtOnceAndBinds() throws IOException {
        DatagramChannel fresh = CHANNELS.unbound(provider);
        fresh.configureBlocking(false);

        assertThat(receive(fresh)).isNull();
        assertThat(fresh.getLocalAddress()).isNotNull();
        assertThat(fresh.connect(peer.getLocalAddress()).read(ByteBuffer.allocate(1)))
                .isZero();
    }

    @Test
    void anUnboundSenderCanBeAnswered() throws IOException {
        DatagramChannel fresh = CHANNELS.unbound(provider);

        send(fresh, "ask", peer);
        peer.send(bytes("answer"), peer.receive(ByteBuffer.allocate(10)));

        assertThat(receive(fresh)).isEqualTo("answer");
    }

    @Test
    void aConnectedChannelGathersAndScattersOneDatagram() throws IOException {
        channel.connect(peer.getLocalAddress());
        peer.connect(channel.getLocalAddress());
        ByteBuffer[] parts = {bytes("skipped"), bytes("ab"), bytes(""), bytes("cdef")};
        ByteBuffer[] into = {ByteBuffer.allocate(4), ByteBuffer.allocate(4)};

        assertThat(peer.write(parts, 1, 3)).isEqualTo(6);
        assertThat(peer.write(bytes("next"))).isEqualTo(4);

        assertThat(parts).extracting(ByteBuffer::remaining).containsExactly(7, 0, 0, 0);
        assertThat(channel.read(into)).isEqualTo(6);
        assertThat(into).extracting(Channels::text).containsExactly("abcd", "ef");
        assertThat(channel.read(ByteBuffer.allocate(0))).isZero();
        assertThat(channel.read(ByteBuffer.allocate(10))).isEqualTo(4);
    }

    @Test
    void connectingDiscardsWhatASelectorHasSeenAndShutsOutStrangers() throws IOException {
        DatagramChannel stranger = CHANNELS.bound(provider);
        send(stranger, "before", channel);
        Selector selector = awaitReadable();

        channel.connect(peer.getLocalAddress());
        send(stranger, "while", channel);
        awaitDelivered();
        assertThat(receive(channel)).isNull();
        assertThat(channel.getRemoteAddress()).isEqualTo(peer.getLocalAddress());

        channel.disconnect();
        send(stranger, "after", channel);
        assertThat(selector.select(key -> {}, PATIENCE_MILLIS)).isOne();
        assertThat(receive(channel)).isEqualTo("after");
    }

    @Test
    void whatASelectorHasSeenIsStillThereForABlockingReceive() throws IOException {
        send(peer, "seen", channel);
        awaitReadable().close();
        DatagramPacket packet = new DatagramPacket(new byte[10], 2, 8);

        channel.configureBlocking(true);
        channel.socket().receive(packet);

        assertThat(packet.getLength()).isEqualTo(4);
        assertThat(packet.getData()).containsExactly(0, 0, 's', 'e', 'e', 'n', 0, 0, 0, 0);
        assertThat(packet.getSocketAddress()).isEqualTo(peer.getLocalAddress());
        send(peer, "a longer", channel);
        channel.socket().receive(packet);
        assertThat(packet.getLength()).as("the packet has kept its capacity").isEqualTo(8);
    }

    @Test
    void anAbsentPeerMakesAConnectedChannelReadableAndFailsOneRead() throws IOException {
        InetSocketAddress absent = Ports.freeAddress();
        channel.connect(absent).write(bytes("anyone?"));

        awaitReadable();

        assertThatThrownBy(() -> receive(channel)).isInstanceOf(PortUnreachableException.class);
        assertThat(receive(channel)).isNull();
    }

    @Test
    void callsInTheWrongStateAreRefused() throws IOException {
        SocketAddress taken = peer.getLocalAddress();
        assertThatThrownBy(() -> channel.bind(ANY_LOOPBACK_PORT)).isInstanceOf(AlreadyBoundException.class);
        assertThatThrownBy(() -> CHANNELS.unbound(provider).bind(taken)).isInstanceOf(BindException.class);
        assertThatThrownBy(() -> channel.read(ByteBuffer.allocate(1))).isInstanceOf(NotYetConnectedException.class);
        assertThatThrownBy(() -> channel.write(bytes("a"))).isInstanceOf(NotYetConnectedException.class);

        channel.connect(taken);
        assertThatThrownBy(() -> channel.connect(taken)).isInstanceOf(AlreadyConnectedException.class);
        assertThatThrownBy(() -> send(channel, "a", channel)).isInstanceOf(AlreadyConnectedException.class);
    }

    @Test
    void badArgumentsAreRefused() {
        SocketAddress unresolved = InetSocketAddress.createUnresolved("nowhere.invalid", 1);
        assertThatThrownBy(() -> channel.send(bytes("a"), unresolved)).isInstanceOf(UnresolvedAddressException.class);
        assertThatThrownBy(() -> channel.connect(unresolved)).isInstanceOf(UnresolvedAddressException.class);
        assertThatThrownBy(() -> channel.connect(UnixDomainSocketAddress.of("a")))
                .isInstanceOf(UnsupportedAddressTypeException.class);
        assertThatNullPointerException().isThrownBy(() -> channel.send(bytes("a"), null));
        assertThatNullPointerException().isThrownBy(() -> channel.receive(null));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> channel.receive(bytes("a").asReadOnlyBuffer()));
        assertThatThrownBy(() -> channel.read(new ByteBuffer[1], 1, 1)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> provider.openDatagramChannel(StandardProtocolFamily.UNIX))
                .isInstanceOf(UnsupportedOperationException.class);
    }

    @Test
    void anIpv4ChannelKnowsNoOtherAddresses() throws IOException {
        DatagramChannel ipv4 = CHANNELS.closeAfterTest(provider.openDatagramChannel(StandardProtocolFamily.INET));

        assertThatThrownBy(() -> ipv4.bind(new InetSocketAddress("::1", 0)))
                .isInstanceOf(UnsupportedAddressTypeException.class);
        assertThat(ipv4.bind(null).getLocalAddress())
                .isEqualTo(new InetSocketAddress("0.0.0.0", ipv4.socket().getLocalPort()));
    }

    @Test
    void optionsAreSharedWithTheSocket() throws IOException {
        channel.setOption(StandardSocketOptions.SO_RCVBUF, 100_000);

        assertThat(channel.socket().getReceiveBufferSize()).isEqualTo(100_000);
        assertThat(channel.getOption(StandardSocketOptions.SO_BROADCAST)).isFalse();
        assertThatThrownBy(() -> channel.getOption(StandardSocketOptions.TCP_NODELAY))
                .isInstanceOf(UnsupportedOperationException.class);
    }

    @Test
    void theSocketsTimeoutDoesNotApplyToTheChannel() throws Throwable {
        channel.socket().setSoTimeout(1);
        var receiver = blockedIn("receive", () -> receive(channel));

        receiver.thread().join(50);
        send(peer, "late", channel);

        assertThat(receiver.result()).isEqualTo("late");
    }

    @Test
    void closingWakesAReceiver() throws IOException {
        var receiver = blockedIn("receive", () -> receive(channel));

        channel.close();

        assertThatThrownBy(receiver::result).isExactlyInstanceOf(AsynchronousCloseException.class);
    }

    @Test
    void interruptingAReceiverClosesTheChannel() throws Throwable {
        var receiver = blockedIn("receive", () -> {
            assertThatThrownBy(() -> receive(channel)).isInstanceOf(ClosedByInterruptException.class);
            return Thread.interrupted();
        });

        receiver.thread().interrupt();

        assertThat(receiver.result()).as("interrupt flag").isTrue();
        assertThat(channel.isOpen()).isFalse();
    }

    @Test
    void anInterruptClosesOnlyAChannelThatBlocks() throws IOException {
        channel.configureBlocking(false);
        Thread.currentThread().interrupt();
        try {
            send(channel, "sent", peer);
            assertThat(receive(channel)).isNull();
            assertThatThrownBy(() -> send(peer, "unsent", channel)).isInstanceOf(ClosedByInterruptException.class);
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }
        assertThat(channel.isOpen()).isTrue();
        assertThat(peer.isOpen()).isFalse();
    }

    @Test
    void aClosedChannelRefusesEverything() throws IOException {
        SocketAddress to = peer.getLocalAddress();
        channel.connect(to).socket().close();

        assertThat(channel.isOpen()).isFalse();
        assertThat(channel.isConnected()).isFalse();
        assertThat(List.<ThrowingCallable>of(
                        () -> receive(channel),
                        () -> channel.read(ByteBuffer.allocate(1)),
                        () -> channel.send(bytes("a"), to),
                        () -> channel.write(bytes("a")),
                        () -> channel.bind(null),
                        () -> channel.connect(to),
                        () -> channel.configureBlocking(false),
                        () -> channel.getOption(StandardSocketOptions.SO_RCVBUF),
                        channel::getLocalAddress,
                        channel::getRemoteAddress))
                .allSatisfy(call -> assertThatThrownBy(call).isInstanceOf(ClosedChannelException.class));
    }

    private Selector awaitReadable() throws IOException {
        Selector selector = CHANNELS.selector(provider);
        channel.configureBlocking(false).register(selector, OP_READ);
        assertThat(selector.select(PATIENCE_MILLIS)).isOne();
        return selector;
    }
}
