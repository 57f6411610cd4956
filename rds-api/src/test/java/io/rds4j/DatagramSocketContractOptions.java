package io.rds4j;

import static java.net.StandardSocketOptions.IP_MULTICAST_IF;
import static java.net.StandardSocketOptions.IP_MULTICAST_LOOP;
import static java.net.StandardSocketOptions.IP_MULTICAST_TTL;
import static java.net.StandardSocketOptions.IP_TOS;
import static java.net.StandardSocketOptions.SO_BROADCAST;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static java.net.StandardSocketOptions.SO_REUSEPORT;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.net.StandardSocketOptions.TCP_NODELAY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The part of {@link DatagramSocketContract} on socket options. */
interface DatagramSocketContractOptions extends DatagramSocketContractSupport {
    @Test
    default void defaultsAreTheJdks() throws IOException {
        DatagramSocket socket = closeAfterTest(newSocket(0, LOOPBACK));
        assertThat(socket.getBroadcast()).isTrue();
        assertThat(socket.getReuseAddress()).isFalse();
        assertThat(socket.getOption(SO_REUSEPORT)).isFalse();
        assertThat(socket.getSoTimeout()).isZero();
        assertThat(socket.getTrafficClass()).isZero();
        assertThat(socket.getSendBufferSize()).isPositive();
        assertThat(socket.getReceiveBufferSize()).isPositive();
        assertThat(socket.getChannel()).isNull();
    }

    @Test
    default void everyUnicastOptionOfTheJdkIsSupported() throws IOException {
        Set<SocketOption<?>> options;
        try (var jdk = new DatagramSocket((SocketAddress) null)) {
            options = new HashSet<>(jdk.supportedOptions());
        }
        options.removeAll(Set.of(IP_MULTICAST_IF, IP_MULTICAST_LOOP));

        DatagramSocket socket = bound();
        assertThat(socket.supportedOptions()).containsAll(options);
        for (SocketOption<?> option : options) {
            assertThat((Object) socket.getOption(option)).as(option.name()).isInstanceOf(option.type());
        }
    }

    @Test
    default void settersShowThroughGetOption() throws IOException {
        DatagramSocket socket = unbound();
        socket.setBroadcast(false);
        socket.setReuseAddress(true);
        socket.setTrafficClass(0x10);
        assertThat(socket.getOption(SO_BROADCAST)).isFalse();
        assertThat(socket.getOption(SO_REUSEADDR)).isTrue();
        assertThat(socket.getOption(IP_TOS)).isEqualTo(0x10);
    }

    @Test
    default void harmlessOptionsAreRememberedAcrossBind() throws IOException {
        DatagramSocket socket = unbound();
        assertThat(socket.setOption(SO_BROADCAST, false)).isSameAs(socket);
        socket.setOption(SO_REUSEADDR, true).setOption(SO_REUSEPORT, true);
        socket.setOption(IP_TOS, 0x10).setOption(IP_MULTICAST_TTL, 7);
        socket.bind(vacantAddress());

        assertThat(socket.getBroadcast()).isFalse();
        assertThat(socket.getReuseAddress()).isTrue();
        assertThat(socket.getOption(SO_REUSEPORT)).isTrue();
        assertThat(socket.getTrafficClass()).isEqualTo(0x10);
        assertThat(socket.getOption(IP_MULTICAST_TTL)).isEqualTo(7);
    }

    @Test
    default void bufferSizesAreHintsThatMayBeRaised() throws IOException {
        DatagramSocket socket = bound();
        socket.setSendBufferSize(1);
        socket.setReceiveBufferSize(1);
        assertThat(socket.getOption(SO_SNDBUF)).isPositive().isEqualTo(socket.getSendBufferSize());
        assertThat(socket.getOption(SO_RCVBUF)).isPositive().isEqualTo(socket.getReceiveBufferSize());

        socket.setOption(SO_SNDBUF, 150_000).setOption(SO_RCVBUF, 160_000);
        assertThat(socket.getSendBufferSize()).isGreaterThanOrEqualTo(150_000);
        assertThat(socket.getReceiveBufferSize()).isGreaterThanOrEqualTo(160_000);
    }

    @Test
    default void valuesOutOfRangeAreRefused() throws IOException {
        DatagramSocket socket = bound();
        assertThatIllegalArgumentException().isThrownBy(() -> socket.setSendBufferSize(0));
        assertThatIllegalArgumentException().isThrownBy(() -> socket.setReceiveBufferSize(0));
        assertThatIllegalArgumentException().isThrownBy(() -> socket.setTrafficClass(256));
        assertThatIllegalArgumentException().isThrownBy(() -> socket.setTrafficClass(-1));
        assertThatIllegalArgumentException().isThrownBy(() -> socket.setOption(IP_TOS, 256));
        assertThatIllegalArgumentException().isThrownBy(() -> socket.setOption(SO_RCVBUF, -1));
        assertThatIllegalArgumentException().isThrownBy(() -> socket.setOption(SO_BROADCAST, null));
    }

    @Test
    default void anUnknownOptionIsRefused() throws IOException {
        DatagramSocket socket = bound();
        assertThat(socket.supportedOptions()).doesNotContain(TCP_NODELAY);
        assertThatThrownBy(() -> socket.getOption(TCP_NODELAY)).isInstanceOf(UnsupportedOperationException.class);
        assertThatThrownBy(() -> socket.setOption(TCP_NODELAY, true)).isInstanceOf(UnsupportedOperationException.class);
        assertThatNullPointerException().isThrownBy(() -> socket.getOption(null));
        assertThatNullPointerException().isThrownBy(() -> socket.setOption(null, true));
    }
}
