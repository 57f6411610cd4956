package io.rds4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.DatagramConnectNotExistsTest;
import io.netty.testsuite.transport.socket.DatagramUnicastIPv6MappedTest;
import io.netty.testsuite.transport.socket.DatagramUnicastIPv6Test;
import io.netty.testsuite.transport.socket.DatagramUnicastInetTest;
import io.netty.util.NetUtil;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Netty's own unicast datagram suites, on our channel. docs/frameworks.md lists what does not apply. */
class NettySuitesTest {
    static {
        System.setProperty("io.netty.testsuite.badPort", Integer.toString(Ports.free()));
    }

    @RegisterExtension
    final Loops loops = new Loops();

    @Nested
    class Inet extends DatagramUnicastInetTest {
        @Override
        protected List<BootstrapComboFactory<Bootstrap, Bootstrap>> newFactories() {
            return bothEnds();
        }

        @Override
        public void testReceiveEmptyDatagrams(Bootstrap server, Bootstrap client) throws Exception {
            receiveEmptyDatagrams(server, newSocketAddress());
        }
    }

    @Nested
    class Inet6 extends DatagramUnicastIPv6Test {
        @Override
        protected List<BootstrapComboFactory<Bootstrap, Bootstrap>> newFactories() {
            return bothEnds();
        }

        @Override
        public void testReceiveEmptyDatagrams(Bootstrap server, Bootstrap client) throws Exception {
            receiveEmptyDatagrams(server, newSocketAddress());
        }
    }

    @Nested
    class Inet6Mapped extends DatagramUnicastIPv6MappedTest {
        /** Netty 4.2 would pick a port that is free for UDP, which says nothing of TCP. */
        @Override
        protected SocketAddress newSocketAddress() {
            return new InetSocketAddress(0);
        }

        @Override
        protected List<BootstrapComboFactory<Bootstrap, Bootstrap>> newFactories() {
            return bothEnds();
        }

        @Override
        public void testReceiveEmptyDatagrams(Bootstrap server, Bootstrap client) throws Exception {
            receiveEmptyDatagrams(server, newSocketAddress());
        }
    }

    /** The error comes after the delivery timeout, and the test does not wait for the default one. */
    @Nested
    class ConnectNotExists extends DatagramConnectNotExistsTest {
        private final RdsNode node =
                RdsNode.builder().deliveryTimeout(Duration.ofMillis(100)).build();

        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return List.of(() -> new Bootstrap().group(loops.group()).channelFactory(this::open));
        }

        @AfterEach
        void closeNode() {
            node.close();
        }

        private Channel open() {
            try {
                return new RdsDatagramChannel(node.bind(new InetSocketAddress(NetUtil.LOCALHOST, 0)));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private List<BootstrapComboFactory<Bootstrap, Bootstrap>> bothEnds() {
        return List.of(new BootstrapComboFactory<>() {
            @Override
            public Bootstrap newServerInstance() {
                return loops.bootstrap(RdsDatagramChannel.class);
            }

            @Override
            public Bootstrap newClientInstance() {
                return loops.bootstrap(RdsDatagramChannel.class);
            }
        });
    }

    /** Netty's version sends from a real UDP socket. */
    private static void receiveEmptyDatagrams(Bootstrap bootstrap, SocketAddress address) throws Exception {
        Events events = new Events();
        Channel server = bootstrap.handler(events).bind(address).sync().channel();
        try (RdsSocket client = new RdsSocket(address)) {
            for (int i = 0; i < 100; i++) {
                client.send(ByteBuffer.allocate(0), server.localAddress());
                assertThat(Events.next(events.reads)).isEqualTo("");
            }
        }
        server.close().sync();
    }
}
