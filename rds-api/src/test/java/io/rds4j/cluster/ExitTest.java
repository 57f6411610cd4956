package io.rds4j.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Nodes;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Transport;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.ChildJvm;
import io.rds4j.fixtures.NumberedStream;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A JVM that ends without closing anything still delivers what it sent, and does end. */
class ExitTest {
    private static final NumberedStream SMALL = NumberedStream.fixed(1, 1_000);
    private static final NumberedStream LARGE = NumberedStream.fixed(2, 4_000_000);
    private static final int FROM_MAIN = 1_000;
    private static final int FROM_HOOK = 100;
    private static final int EXIT_CODE = 7;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    @RegisterExtension
    final Cluster cluster = new Cluster();

    @ParameterizedTest
    @CsvSource({"TCP, return", "TCP, exit", "SHARED_MEMORY, return", "SHARED_MEMORY, exit"})
    void allThatMainSentArrives(Transport transport, String ending) throws Exception {
        RdsSocket receiver = Nodes.bind(nodes.node(transport));
        receiver.setReceiveBufferSize(1); // So that most is still with the sender when it begins to exit.

        ChildJvm sender = start(SendsFromMain.class, transport, receiver.getLocalPort(), ending);

        assertThat(sender.awaitLine("exiting")).isEqualTo("exiting with a backlog: true");
        expectAll(receiver, FROM_MAIN);
        assertThat(sender.awaitExit()).as(sender.output()).isEqualTo(ending.equals("exit") ? EXIT_CODE : 0);
        assertThat(sender.output()).doesNotContain("rds4j: ");
    }

    @ParameterizedTest(name = "{0}, the socket is opened in {1}")
    @CsvSource({"TCP, main", "TCP, hook", "SHARED_MEMORY, main", "SHARED_MEMORY, hook"})
    void allThatAShutdownHookSentArrives(Transport transport, String opener) throws Exception {
        RdsSocket receiver = Nodes.bind(nodes.node(transport));

        ChildJvm sender = start(SendsFromHook.class, transport, receiver.getLocalPort(), opener);

        sender.awaitLine("ours is the last hook");
        expectAll(receiver, FROM_HOOK);
        assertThat(sender.awaitExit()).as(sender.output()).isZero();
        assertThat(sender.output()).doesNotContain("rds4j: ");
    }

    @Test
    void aRefusedDialEndsTheLingerAtExitAndTheLossIsPrinted() {
        int absentPort = Ports.free();

        ChildJvm sender = start(SendsFromMain.class, Transport.TCP, absentPort, "return");

        assertThat(sender.awaitExit()).isZero();
        assertThat(sender.output()).contains(absentPort + " did not arrive", "nothing listens");
    }

    @OnEachTransport
    void aFrozenPeerDelaysTheExitByTheLingerOnly(Transport transport) {
        InetSocketAddress address = Ports.freeAddress();
        cluster.agentAt(address, transport).pause();

        ChildJvm sender = cluster.add(Patient.jvm(SendsFromMain.class, transport)
                .jvmFlags("-Drds4j.linger=200ms")
                .start(Integer.toString(address.getPort()), "return"));

        assertThat(sender.awaitExit()).isZero();
        assertThat(sender.output()).contains(address.getPort() + " did not arrive", "the linger time ran out");
    }

    @ParameterizedTest
    @CsvSource({"main", "hook"})
    void aProcessThatHasShutItsInputAndClosedSaysGoodbye(String closer) throws Exception {
        RdsNode node = nodes.node(Transport.TCP);
        RdsSocket peer = Nodes.bind(node);

        ChildJvm retiree = start(Retires.class, Transport.TCP, peer.getLocalPort(), closer);

        assertThat(Nodes.receive(peer).text()).isEqualTo("last words");
        assertThat(retiree.awaitExit()).as(retiree.output()).isZero();
        // Without a goodbye, a connection is remembered for a minute at least.
        Await.until(
                "the connection has ended",
                Duration.ofSeconds(30),
                () -> node.stats().connections().isEmpty());
    }

    private ChildJvm start(Class<?> main, Transport transport, int port, String mode) {
        return cluster.add(Patient.jvm(main, transport).start(Integer.toString(port), mode));
    }

    private static void sendAll(RdsSocket socket, InetSocketAddress to, int count) throws IOException {
        socket.setSendBufferSize(16 << 20);
        for (int i = 0; i < count; i++) {
            socket.send(ByteBuffer.wrap(SMALL.payload(i)), to);
        }
        socket.send(ByteBuffer.wrap(LARGE.payload(0)), to);
    }

    private static void expectAll(RdsSocket receiver, int count) throws IOException {
        for (NumberedStream.Checker checker : List.of(SMALL.checker(count), LARGE.checker(1))) {
            while (!checker.isComplete()) {
                receiver.receive(datagram -> checker.check(datagram.payload()));
            }
        }
    }

    static final class SendsFromMain {
        public static void main(String[] args) throws IOException {
            InetSocketAddress to = Cluster.loopback(Integer.parseInt(args[0]));
            RdsSocket socket = new RdsSocket(Cluster.loopback(0));
            Runtime.getRuntime()
                    .addShutdownHook(new Thread(
                            () -> System.out.println("exiting with a backlog: " + (socket.pendingBytes(to) > 0))));
            sendAll(socket, to, FROM_MAIN);
            if (args[1].equals("exit")) {
                System.exit(EXIT_CODE);
            }
        }
    }

    static final class Retires {
        public static void main(String[] args) throws IOException {
            RdsSocket socket = new RdsSocket(Cluster.loopback(0));
            Nodes.send(socket, Cluster.loopback(Integer.parseInt(args[0])), "last words");
            socket.shutdownInput();
            if (args[1].equals("main")) {
                socket.close();
            } else {
                Runtime.getRuntime().addShutdownHook(new Thread(socket::close));
            }
        }
    }

    static final class SendsFromHook {
        public static void main(String[] args) throws IOException {
            InetSocketAddress to = Cluster.loopback(Integer.parseInt(args[0]));
            RdsSocket early = args[1].equals("main") ? new RdsSocket(Cluster.loopback(0)) : null;
            Runtime.getRuntime().addShutdownHook(new Thread(() -> sendAsTheLastHook(early, to)));
        }

        private static void sendAsTheLastHook(RdsSocket early, InetSocketAddress to) {
            Await.until(
                    "the JVM has started every hook and waits for them",
                    () -> Usage.threadsNamed("DestroyJavaVM").stream()
                            .anyMatch(thread -> thread.getState() == Thread.State.WAITING));
            Await.until(
                    "the library's hook has ended",
                    () -> Usage.threadsNamed("rds4j-exit").isEmpty());
            System.out.println("ours is the last hook");
            try {
                sendAll(early != null ? early : new RdsSocket(Cluster.loopback(0)), to, FROM_HOOK);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
