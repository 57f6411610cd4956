package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static io.rds4j.Nodes.bind;
import static io.rds4j.Nodes.receive;
import static io.rds4j.Outcomes.LONG;
import static io.rds4j.Outcomes.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.NumberedStream;
import io.rds4j.fixtures.Ports;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ShutdownInputTest {
    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final InetSocketAddress address = Ports.freeAddress();

    @Fabric.OnEach
    void whatIsQueuedIsReadAndTheRestWaitsForTheNextOwner(Fabric fabric) throws Exception {
        RdsSocket client = bind(nodes.node(fabric::configure));
        RdsNode node = nodes.node(fabric::configure);
        RdsSocket old = bind(node, address);
        client.sendAsync(bytes("queued"), address, LONG).get();

        old.shutdownInput();
        old.shutdownInput();
        CompletableFuture<Void> later = client.sendAsync(bytes("later"), address, LONG);

        assertThat(receive(old).text()).isEqualTo("queued");
        assertThatThrownBy(() -> receive(old))
                .isInstanceOf(SocketException.class)
                .hasMessageContaining("has ended");
        assertThatThrownBy(() -> old.poll(datagram -> {}, 1)).hasMessageContaining("has ended");
        old.sendAsync(bytes("it can still send"), addressOf(client), LONG).get();
        assertThat(receive(client).text()).isEqualTo("it can still send");
        assertThat(later).isNotDone();
        old.close();
        assertThat(receive(bind(node, address)).text()).isEqualTo("later");
        later.get();
    }

    @Test
    void everyWaitingReaderLearnsOfTheEnd() throws Exception {
        RdsSocket socket = bind(nodes.node());
        List<Thread> threads = new CopyOnWriteArrayList<>();
        List<Future<?>> readers = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            readers.add(nodes.inBackground(() -> {
                threads.add(Thread.currentThread());
                receive(socket);
            }));
        }
        CompletableFuture<Void> readable = socket.whenReadable();
        Await.until(
                "readers wait",
                () -> threads.stream()
                                .filter(each -> each.getState() != Thread.State.RUNNABLE)
                                .count()
                        >= 2);

        socket.shutdownInput();

        readers.forEach(reader -> assertThatThrownBy(reader::get).hasMessageContaining("has ended"));
        Await.until("an event loop is woken too", readable::isDone);
    }

    @Fabric.OnEach
    void underLoadEveryDatagramIsReadOnceByTheOldNodeOrTheNew(Fabric fabric) throws Exception {
        int total = 6_000;
        NumberedStream stream = NumberedStream.mixed(3, 300_000);
        NumberedStream.Checker checker = stream.checker(total);
        RdsSocket client = bind(nodes.node(fabric::configure));
        client.setSendBufferSize(128 << 10);
        Future<?> sending = nodes.inBackground(() -> {
            for (int i = 0; i < total; i++) {
                client.send(ByteBuffer.wrap(stream.payload(i)), address);
            }
            client.flush(Await.DEADLINE);
        });
        AtomicInteger read = new AtomicInteger();
        DatagramHandler check = datagram -> {
            assertThat(datagram.followsGap()).isFalse();
            checker.check(datagram.payload());
            read.incrementAndGet();
        };

        int lives = 0;
        for (; read.get() < total; lives++) {
            try (RdsNode node = nodes.node(fabric::configure)) {
                RdsSocket server = bind(node, address);
                server.setReceiveBufferSize(64 << 10);
                for (int i = 0; i < 1000 && read.get() < total; i++) {
                    server.receive(check);
                }
                server.shutdownInput();
                assertThatThrownBy(() -> {
                            while (true) {
                                server.receive(check);
                            }
                        })
                        .hasMessageContaining("has ended");
            }
        }

        sending.get();
        checker.assertComplete();
        assertThat(lives).isGreaterThan(1);
    }
}
