package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.spi.SelectorProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The socket contract on a channel's {@code socket()}, the JDK's and ours. The overrides are where both differ from it. */
@ParameterizedClass
@MethodSource(Channels.BOTH_PROVIDERS)
class ChannelSocketContractTest extends DatagramSocketContract {
    @RegisterExtension
    static final Channels CHANNELS = new Channels();

    @Parameter
    SelectorProvider provider;

    @Override
    public DatagramSocket newSocket() throws SocketException {
        return newSocket(0);
    }

    @Override
    public DatagramSocket newSocket(int port) throws SocketException {
        return newSocket(port, null);
    }

    @Override
    public DatagramSocket newSocket(int port, InetAddress address) throws SocketException {
        return newSocket(new InetSocketAddress(address, port));
    }

    @Override
    public DatagramSocket newSocket(SocketAddress address) throws SocketException {
        DatagramSocket socket;
        try {
            socket = CHANNELS.unbound(provider).socket();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (address != null) {
            socket.bind(address);
        }
        return socket;
    }

    @Override
    public void awaitDelivered(DatagramSocket sender) {
        Channels.awaitDelivered();
    }

    @Test
    @Override
    public void defaultsAreTheJdks() throws IOException {
        DatagramSocket socket = newSocket(0, LOOPBACK);
        assertThat(socket.getBroadcast()).isFalse();
        assertThat(socket.getSoTimeout()).isZero();
        assertThat(socket.getChannel().socket()).isSameAs(socket);
    }

    /** A channel's socket does not: the interrupt closes it. */
    @Test
    @Override
    public void anInterruptedPlatformThreadKeepsWaiting() throws Exception {
        DatagramSocket socket = newSocket(0, LOOPBACK);
        var receiver = Channels.blockedIn("receive", () -> receive(socket));
        receiver.thread().interrupt();
        assertThatThrownBy(receiver::result).isInstanceOf(IOException.class);
        assertThat(socket.getChannel().isOpen()).isFalse();
    }

    @Test
    @Override
    public void anInterruptedPlatformThreadWaitsOutItsTimeout() throws IOException {
        DatagramSocket socket = bound();
        assertAnInterruptCloses(socket, () -> receive(socket));
    }

    @Test
    @Override
    public void anInterruptedPlatformThreadCanSend() throws IOException {
        DatagramSocket socket = bound();
        assertAnInterruptCloses(socket, () -> send(socket, "unsent", socket));
    }

    @Test
    @Tag("java21")
    @Override
    public void interruptingAVirtualThreadInReceiveClosesTheSocket() throws Exception {
        DatagramSocket socket = newSocket(0, LOOPBACK);
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        var threads = (java.util.concurrent.ThreadFactory)
                Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
        var receiver = Call.start(threads, () -> receive(socket)).awaitBlocked();
        receiver.thread().interrupt();
        assertThatThrownBy(receiver::result).hasCauseInstanceOf(IOException.class);
        assertThat(socket.getChannel().isOpen()).isFalse();
    }

    @Test
    void theSocketOfANonBlockingChannelNeitherSendsNorReceives() throws IOException {
        DatagramSocket socket = bound();
        socket.getChannel().configureBlocking(false);
        assertThatThrownBy(() -> receive(socket)).isInstanceOf(IllegalBlockingModeException.class);
        assertThatThrownBy(() -> send(socket, "a", socket)).isInstanceOf(IllegalBlockingModeException.class);
    }

    private static void assertAnInterruptCloses(DatagramSocket socket, Nodes.Task call) {
        Thread.currentThread().interrupt();
        try {
            assertThatThrownBy(call::run).isInstanceOf(IOException.class);
        } finally {
            assertThat(Thread.interrupted()).as("interrupt flag").isTrue();
        }
        assertThat(socket.isClosed()).isTrue();
    }
}
