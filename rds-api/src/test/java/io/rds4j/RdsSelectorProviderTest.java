package io.rds4j;

import static io.rds4j.Channels.PATIENCE_MILLIS;
import static io.rds4j.Channels.blockedIn;
import static io.rds4j.Channels.receive;
import static io.rds4j.Channels.send;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.SelectorProvider;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What follows from reliability, and so has no counterpart in the JDK's channel. */
class RdsSelectorProviderTest {
    private static final SelectorProvider PROVIDER = RdsSelectorProvider.provider();
    private static final int LEAST_BUFFER_BYTES = 64 * 1024;

    @RegisterExtension
    static final Channels CHANNELS = new Channels();

    private final ByteBuffer datagram = ByteBuffer.allocate(16 * 1024);
    private Selector selector;
    private DatagramChannel sender;
    private DatagramChannel slow;

    @BeforeEach
    void open() throws IOException {
        selector = CHANNELS.selector(PROVIDER);
        sender = CHANNELS.nonBlocking(PROVIDER).setOption(SO_SNDBUF, LEAST_BUFFER_BYTES);
        slow = CHANNELS.bound(PROVIDER).setOption(SO_RCVBUF, LEAST_BUFFER_BYTES);
    }

    @Test
    void aFullDestinationSilencesOpWriteUntilItHasRoom() throws IOException {
        sender.register(selector, OP_WRITE);

        int accepted = fillUntilQuiet(slow.getLocalAddress());

        assertThat(datagram.position()).as("a refused buffer's position").isZero();
        for (int i = 0; i < accepted; i++) {
            slow.receive(datagram.clear());
            assertThat(datagram.getInt(0)).isEqualTo(i);
        }
        assertThat(selector.select(PATIENCE_MILLIS)).isOne();
    }

    @Test
    void aFullDestinationHoldsUpNoOtherAndDoesNotSpinBesideIt() throws IOException {
        DatagramChannel healthy = CHANNELS.bound(PROVIDER);
        sender.register(selector, OP_WRITE);
        fillUntilQuiet(slow.getLocalAddress());

        send(sender, "passing", healthy);
        assertThat(sender.send(datagram.clear(), slow.getLocalAddress())).isZero();

        assertThat(receive(healthy)).isEqualTo("passing");
        assertThat(selector.selectNow(key -> {})).as("healthy may take more").isOne();
        assertThat(selector.selectNow(key -> {})).isZero();
    }

    @Test
    void roomAtOneDestinationIsToldThoughAnotherHasFilledUpSince() throws IOException {
        DatagramChannel second = CHANNELS.bound(PROVIDER).setOption(SO_RCVBUF, LEAST_BUFFER_BYTES);
        sender.register(selector, OP_WRITE);
        for (int left = fillUntilQuiet(slow.getLocalAddress()); left > 0; left--) {
            slow.receive(datagram.clear());
        }

        while (sender.send(datagram.clear(), second.getLocalAddress()) > 0 || !isPaused(second.getLocalAddress())) {
            Thread.onSpinWait();
        }

        assertThat(selector.select(PATIENCE_MILLIS)).isOne();
    }

    @Test
    void aProgramThatDropsWhatWasRefusedCanWaitToWriteAgain() throws IOException {
        SelectionKey key = sender.register(selector, OP_WRITE);
        fillUntilQuiet(slow.getLocalAddress());

        key.interestOps(OP_READ).interestOps(OP_WRITE);

        assertThat(selector.selectNow()).isOne();
    }

    @Test
    void aStreamThroughTwoSelectorsArrivesWholeAndInOrder() throws Exception {
        int datagrams = 20_000;
        SocketAddress to = slow.getLocalAddress();
        sender.register(selector, OP_WRITE);
        FutureTask<Void> sending = new FutureTask<>(() -> {
            ByteBuffer data = ByteBuffer.allocate(100);
            for (int i = 0; i < datagrams; i++) {
                while (sender.send(data.clear().putInt(0, i), to) == 0) {
                    assertThat(selector.select(key -> {}, PATIENCE_MILLIS)).isOne();
                }
            }
            return null;
        });
        Selector reading = CHANNELS.selector(PROVIDER);
        slow.configureBlocking(false).register(reading, OP_READ);
        new Thread(sending).start();

        for (int i = 0; i < datagrams; i++) {
            assertThat(reading.select(key -> {}, PATIENCE_MILLIS)).isOne();
            assertThat(slow.receive(datagram.clear())).isNotNull();
            assertThat(datagram.getInt(0)).isEqualTo(i);
        }
        sending.get();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSendThatWaitsForRoomIsEndedByACloseOrAnInterrupt(boolean interrupt) throws IOException {
        SocketAddress to = slow.getLocalAddress();
        sender.configureBlocking(true);
        var sending = blockedIn("await", () -> {
            while (true) {
                sender.send(datagram.clear(), to);
            }
        });

        if (interrupt) {
            sending.thread().interrupt();
        } else {
            sender.close();
        }

        assertThatThrownBy(sending::result)
                .isInstanceOf(interrupt ? ClosedByInterruptException.class : ClosedChannelException.class);
        assertThat(sender.isOpen()).isFalse();
    }

    @Test
    void aDatagramBeyondTheSizeOfUdpArrivesWhole() throws IOException {
        slow.configureBlocking(false).register(selector, OP_READ);
        ByteBuffer large = ByteBuffer.allocate(1 << 20).put((1 << 20) - 1, (byte) 7);
        ByteBuffer into = ByteBuffer.allocate(2 << 20);

        sender.send(large, slow.getLocalAddress());
        selector.select(PATIENCE_MILLIS);
        slow.receive(into);

        assertThat(into.flip()).isEqualTo(large.flip());
    }

    @Test
    void closingTheNodeClosesItsChannels() throws IOException {
        sender.register(selector, OP_READ);
        var receiving = blockedIn("receive", () -> receive(slow));

        RdsNode.shared().close();

        assertThatThrownBy(receiving::result).isInstanceOf(AsynchronousCloseException.class);
        assertThat(selector.select(PATIENCE_MILLIS)).isOne();
        assertThatThrownBy(() -> receive(sender)).isInstanceOf(ClosedChannelException.class);
        assertThat(sender.isOpen()).isFalse();
    }

    @Test
    void multicastIsRefusedWithARemedy() throws IOException {
        InetAddress group = InetAddress.getByName("239.1.2.3");
        NetworkInterface loopback = NetworkInterface.getByInetAddress(InetAddress.getLoopbackAddress());

        assertThatThrownBy(() -> sender.join(group, loopback))
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageContainingAll("no multicast", "239.1.2.3", "DatagramChannel.open()");
    }

    /** A method that a later JDK adds would reach the inert impl. */
    @Test
    void aChannelsSocketOverridesEveryPublicMethod() {
        assertThat(sender.socket().getClass().getMethods())
                .filteredOn(method -> !java.lang.reflect.Modifier.isStatic(method.getModifiers()))
                .noneMatch(method -> method.getDeclaringClass() == DatagramSocket.class);
    }

    /** Sends whenever the selector says so, until it has stayed quiet. Each time it spoke, a send must have passed. */
    private int fillUntilQuiet(SocketAddress to) throws IOException {
        int accepted = 0;
        int inVain = 0;
        while (selector.select(key -> {}, 200) > 0 || !isPaused(to)) {
            int before = accepted;
            while (sender.send(datagram.clear().putInt(0, accepted), to) > 0) {
                accepted++;
            }
            inVain += accepted == before ? 1 : 0;
            assertThat(inVain).as("wake-ups in vain").isLessThanOrEqualTo(accepted);
        }
        return accepted;
    }

    private static boolean isPaused(SocketAddress receiver) {
        return RdsNode.shared().stats().sockets().stream()
                .anyMatch(socket -> socket.address().equals(receiver) && socket.isCongested());
    }
}
