package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static io.rds4j.Nodes.bind;
import static io.rds4j.Nodes.receive;
import static io.rds4j.Nodes.send;
import static io.rds4j.Outcomes.LONG;
import static io.rds4j.Outcomes.assertUndelivered;
import static io.rds4j.Outcomes.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** In Linux's dialect, each call for services works or fails at once with the reason. */
class LinuxServicesTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final LinuxLoopback addresses = new LinuxLoopback();
    private RdsSocket from;
    private RdsSocket to;

    @BeforeEach
    void bindBoth() throws IOException {
        from = bind(nodes.node(Transport.LINUX_TCP), new InetSocketAddress(addresses.next(), 0));
        to = bind(nodes.node(Transport.LINUX_TCP), new InetSocketAddress(addresses.next(), 0));
    }

    @Test
    void everyWayToSendWorks() throws Exception {
        RdsSocket other = bind(nodes.node(Transport.LINUX_TCP), new InetSocketAddress(addresses.next(), 0));
        String large = "x".repeat(100_000);
        SocketAddress name =
                InetSocketAddress.createUnresolved(to.getLocalAddress().getHostAddress(), to.getLocalPort());

        from.sendAsync(bytes("async"), addressOf(to), LONG).get();
        from.send(new ByteBuffer[] {bytes("two "), bytes("parts")}, addressOf(to));
        assertThat(from.trySendToAll(bytes(large), List.of(addressOf(to), addressOf(other))))
                .isEmpty();
        from.flush(Await.DEADLINE);
        from.sendAsync(bytes("by name"), name, LONG).get();

        for (String text : List.of("async", "two parts", large, "by name")) {
            assertThat(receive(to).text()).isEqualTo(text);
        }
        assertThat(receive(other).text()).isEqualTo(large);
        SocketAddress absent = new InetSocketAddress(addresses.next(), 4000);
        assertUndelivered(
                from.sendAsync(bytes("late"), absent, Duration.ofMillis(20)), Undelivered.Reason.TIMED_OUT, false);
    }

    @Test
    void whatLinuxCannotTellIsRefusedWithTheReason() throws Exception {
        assertThatThrownBy(() -> from.watch(addressOf(to), event -> {}))
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageContaining("LINUX_TCP has no watch");
        assertThatThrownBy(from::shutdownInput)
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageContaining("LINUX_TCP has no shutdownInput");
        send(from, addressOf(to), "hello");
        to.receive(datagram -> assertThatThrownBy(() -> send(to, datagram.sender(), "reply"))
                .isInstanceOf(SocketException.class)
                .hasMessageContaining("use source()"));

        try (RdsExchange exchange = RdsExchange.over(from)) {
            CompletableFuture<ByteBuffer> reply = exchange.request(bytes("question"), addressOf(to), LONG);
            assertThat(reply).isDone();
            RdsExchangeTest.assertFails(reply, false, "LINUX_TCP has no watch");
        }
        assertThat(from.isClosed()).isTrue();
    }
}
