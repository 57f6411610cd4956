package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.LogCapture;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Makes nodes and threads for one test. Afterwards it closes them, and checks that all their memory came back and that
 * nothing logged an error.
 */
public final class Nodes implements BeforeEachCallback, AfterEachCallback {
    public static final InetSocketAddress ANY_LOOPBACK_PORT =
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    /** A socket that a test no longer refers to would be closed by the next collection. */
    private static final List<RdsSocket> BOUND = new CopyOnWriteArrayList<>();

    private final List<RdsNode> nodes = new CopyOnWriteArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private LogCapture log;

    public interface Task {
        void run() throws Exception;
    }

    public RdsNode node() {
        return node(builder -> builder);
    }

    public RdsNode node(Transport transport) {
        return node(builder -> builder.transport(transport));
    }

    public RdsNode node(UnaryOperator<RdsNode.Builder> settings) {
        RdsNode node = settings.apply(RdsNode.builder()).build();
        nodes.add(node);
        return node;
    }

    /** A socket on loopback whose receives fail instead of hanging. */
    public static RdsSocket bind(RdsNode node) throws IOException {
        return bind(node, ANY_LOOPBACK_PORT);
    }

    public static RdsSocket bind(RdsNode node, SocketAddress address) throws IOException {
        RdsSocket socket = node.bind(address);
        socket.setSoTimeout((int) Await.DEADLINE.toMillis());
        BOUND.add(socket);
        return socket;
    }

    public static InetSocketAddress addressOf(RdsSocket socket) {
        return (InetSocketAddress) socket.getLocalSocketAddress();
    }

    public static void send(RdsSocket from, SocketAddress to, String text) throws IOException {
        from.send(ByteBuffer.wrap(text.getBytes(StandardCharsets.UTF_8)), to);
    }

    public static Received receive(RdsSocket socket) throws IOException {
        AtomicReference<Received> received = new AtomicReference<>();
        socket.receive(datagram -> received.set(new Received(
                StandardCharsets.UTF_8.decode(datagram.payload()).toString(),
                datagram.source(),
                datagram.sourceNode(),
                datagram.followsGap())));
        return received.get();
    }

    public Future<?> inBackground(Task task) {
        return threads.submit(() -> {
            task.run();
            return null;
        });
    }

    public LogCapture log() {
        return log;
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        log = LogCapture.of("io.rds4j");
    }

    @Override
    public void afterEach(ExtensionContext context) {
        try {
            nodes.forEach(RdsNode::close);
            assertThat(log.records())
                    .filteredOn(record -> record.getThrown() != null)
                    .allSatisfy(record -> {
                        assertThat(record.getThrown())
                                .as(record.getMessage())
                                .isInstanceOfAny(Expected.class, ExpectedChecked.class);
                    });
            for (RdsNode node : nodes) {
                Await.until("the buffers of a closed node to be free", () -> {
                    NodeStats stats = node.stats();
                    return stats.sendBufferBytes() + stats.receiveBufferBytes() == 0;
                });
            }
        } finally {
            threads.shutdownNow();
            BOUND.clear();
            log.close();
        }
    }

    public record Received(String text, InetSocketAddress source, UUID sourceNode, boolean followsGap) {}

    /** What a test throws on purpose. */
    static final class Expected extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    /** The same, as only another language can throw it from a listener. */
    static final class ExpectedChecked extends Exception {
        private static final long serialVersionUID = 1;
    }
}
