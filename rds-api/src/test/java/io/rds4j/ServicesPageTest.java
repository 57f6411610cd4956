package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static io.rds4j.Nodes.bind;
import static io.rds4j.Nodes.receive;
import static io.rds4j.Outcomes.bytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs the examples of docs/services.md, and checks that the page has no others. */
class ServicesPageTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final ByteBuffer data = bytes("data");
    private final Duration timeout = Await.DEADLINE;
    private final BlockingQueue<String> logged = new LinkedBlockingQueue<>();
    private final Consumer<String> log = logged::add;
    private RdsSocket socket;
    private RdsSocket other;
    private SocketAddress peer;

    @BeforeEach
    void bindBoth() throws IOException {
        socket = bind(nodes.node());
        other = bind(nodes.node(builder -> builder.name("other")));
        peer = addressOf(other);
    }

    @Test
    void everyExampleIsInThisFile() throws IOException {
        String source = Files.readString(Path.of("src/test/java/io/rds4j/ServicesPageTest.java"));
        List<String> examples = Pattern.compile("(?s)```java\n(.*?)```")
                .matcher(Files.readString(Path.of("../docs/services.md")))
                .results()
                .map(match -> match.group(1))
                .toList();

        assertThat(examples)
                .isNotEmpty()
                .allSatisfy(example -> assertThat(source).containsIgnoringWhitespaces(example));
    }

    @Test
    void callAndAskAgain() throws Exception {
        InetSocketAddress address = Ports.freeAddress();
        SocketAddress primary = Ports.freeAddress();
        SocketAddress standby = address;
        Executor pool = task -> new Thread(task).start();

        RdsExchange server = RdsExchange.over(new RdsSocket(address));
        server.onRequest(pool, (request, sender) -> UTF_8.encode("Hello, " + UTF_8.decode(request)));

        RdsExchange client = RdsExchange.over(new RdsSocket());
        ByteBuffer reply =
                client.request(UTF_8.encode("world"), address, timeout).get();

        try (server;
                client) {
            assertThat(reply).isEqualTo(bytes("Hello, world"));
            try {
                reply = client.request(data, primary, timeout).get();
            } catch (ExecutionException e) {
                if (((RequestFailedException) e.getCause()).mayHaveRun()) {
                    throw e;
                }
                reply = client.request(data, standby, timeout).get();
            }
            assertThat(reply).isEqualTo(bytes("Hello, data"));
        }
    }

    @Test
    void withdraw() {
        peer = Ports.freeAddress();

        CompletableFuture<Void> fate = socket.sendAsync(data, peer, Duration.ofMinutes(1));
        boolean withdrawn = fate.cancel(false);

        assertThat(withdrawn).isTrue();
        assertThat(socket.pendingBytes(peer)).isZero();
    }

    @Test
    void gatherAndPublish() throws IOException {
        ByteBuffer header = bytes("header, ");
        ByteBuffer body = bytes("body");
        List<SocketAddress> subscribers = new ArrayList<>(List.of(peer, addressOf(socket)));

        socket.send(new ByteBuffer[] {header, body}, peer);

        List<SocketAddress> full = socket.trySendToAll(data, subscribers);
        subscribers.removeAll(full);

        assertThat(receive(other).text()).isEqualTo("header, body");
        assertThat(receive(other).text()).isEqualTo("data");
        assertThat(receive(socket).text()).isEqualTo("data");
        assertThat(subscribers).hasSize(2);
    }

    @Test
    void watch() throws Exception {
        Watch watch =
                socket.watch(peer, event -> log.accept(event.nodeName() + (event.isUp() ? " is up" : " is down")));

        try (watch) {
            assertThat(logged.take()).isEqualTo("other is up");
            other.close();
            assertThat(logged.take()).isEqualTo("other is down");
        }
    }

    @Test
    void answerTheSender() throws IOException {
        ByteBuffer reply = bytes("reply");
        other.send(data, addressOf(socket));

        socket.receive(datagram -> socket.send(reply, datagram.sender()));

        assertThat(receive(other).text()).isEqualTo("reply");
    }

    @Test
    void useAName() throws IOException {
        String host = "localhost";
        int port = other.getLocalPort();

        SocketAddress service = InetSocketAddress.createUnresolved(host, port);
        socket.send(data, service);

        assertThat(receive(other).text()).isEqualTo("data");
    }

    @Test
    void drain() throws Exception {
        RdsSocket socket = this.socket;
        DatagramHandler handler =
                datagram -> log.accept(UTF_8.decode(datagram.payload()).toString());
        other.sendAsync(data, addressOf(socket), timeout).get();

        socket.shutdownInput();
        try (socket) {
            while (true) {
                socket.receive(handler);
            }
        } catch (SocketException ended) {
            log.accept(ended.getMessage());
        }

        assertThat(logged.remove()).isEqualTo("data");
        assertThat(logged.remove()).contains("has ended");
    }
}
