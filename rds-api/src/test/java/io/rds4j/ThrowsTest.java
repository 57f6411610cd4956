package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What becomes of a node when the application's code throws, or its own. */
class ThrowsTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    @Test
    void checkedExceptionsFromListenersEndOnlyTheirOwnCalls() throws Exception {
        RdsSocket socket = Nodes.bind(nodes.node());
        RdsSocket peer = Nodes.bind(nodes.node());
        InetSocketAddress absent = Ports.freeAddress();
        AtomicInteger calls = new AtomicInteger();
        Runnable kotlin = () -> {
            calls.incrementAndGet();
            ThrowsTest.<RuntimeException>throwUnchecked(new Nodes.ExpectedChecked());
        };
        socket.onUndelivered(report -> kotlin.run());
        socket.onReadable(kotlin);

        for (int round = 1; round <= 2; round++) {
            Nodes.send(socket, absent, "one");
            Nodes.send(socket, absent, "two");
            socket.cancelSentTo(absent);
            Nodes.send(peer, addressOf(socket), "three");
            int expected = 3 * round;
            Await.until("both listeners have been called", () -> calls.get() == expected);
            assertThat(socket.poll(datagram -> {}, 2)).isEqualTo(1);
        }

        socket.closeAsync().get();
    }

    @Test
    void aStepThatRunsOutOfHeapIsTriedAgain() throws Exception {
        RdsNode node = nodes.node();
        RdsSocket socket = Nodes.bind(node);
        AtomicInteger attempts = new AtomicInteger();

        runInEngine(node, () -> attempts.get() == 3, () -> {
            if (attempts.incrementAndGet() < 3) {
                throw new OutOfMemoryError("on purpose");
            }
        });

        Nodes.send(socket, addressOf(socket), "still here");
        assertThat(Nodes.receive(socket).text()).isEqualTo("still here");
    }

    @Test
    void anyOtherThrowInTheEngineClosesTheNodeLoudly() throws Exception {
        RdsNode node = nodes.node();
        RdsSocket socket = Nodes.bind(node);
        InetSocketAddress absent = Ports.freeAddress();
        Queue<Undelivered> reports = new ConcurrentLinkedQueue<>();
        socket.onUndelivered(reports::add);
        Nodes.send(socket, absent, "pending");
        Future<?> receive = nodes.inBackground(() -> Nodes.receive(socket));
        List<Future<?>> futures = List.of(socket.whenReadable(), socket.whenDelivered(absent));
        RuntimeException bug = new Nodes.Expected();

        runInEngine(node, socket::isClosed, () -> {
            throw bug;
        });

        assertThatThrownBy(receive::get).hasRootCause(bug);
        futures.forEach(future -> assertThatThrownBy(future::get).hasCauseInstanceOf(IOException.class));
        assertThatThrownBy(() -> Nodes.send(socket, absent, "later")).cause().isSameAs(bug);
        assertThatThrownBy(() -> Nodes.bind(node)).cause().isSameAs(bug);
        node.close();
        assertThat(reports).hasSize(1);
        assertThat(nodes.log().records()).anyMatch(record -> bug.equals(record.getThrown()));
    }

    @Test
    void thePortIsFreeWhenCloseAsyncReturnsThoughTheSocketLingers() throws Exception {
        RdsNode node = nodes.node(Transport.TCP);
        RdsSocket stalled = Nodes.bind(nodes.node(Transport.TCP));
        stalled.setReceiveBufferSize(1);
        InetSocketAddress address = Ports.freeAddress();
        RdsSocket first = Nodes.bind(node, address);
        first.send(ByteBuffer.allocate(1 << 20), addressOf(stalled));
        first.flush(Await.DEADLINE);
        first.send(ByteBuffer.allocate(1 << 20), addressOf(stalled));

        CompletableFuture<Void> lingering = first.closeAsync();
        for (int i = 0; i < 200; i++) {
            var unused = Nodes.bind(node, address).closeAsync();
        }

        Nodes.bind(node, address);
        stalled.poll(datagram -> {}, 1);
        lingering.get();
    }

    /** The clean-up of a forgotten object is the one step of the engine's that anyone can supply. */
    private static void runInEngine(RdsNode node, BooleanSupplier done, Runnable step) {
        node.internal().transport().whenForgotten(new Object(), step);
        System.gc();
        Await.until("the engine has run the step", done::getAsBoolean);
    }

    @SuppressWarnings("unchecked")
    private static <T extends Throwable> void throwUnchecked(Throwable thrown) throws T {
        throw (T) thrown;
    }
}
