package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.net.DatagramPacket;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Who hears that a socket can be read, how often, and on which thread. */
class ReadinessTest {
    private static final long DEADLINE_SECONDS = Await.DEADLINE.toSeconds();

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final Semaphore calls = new Semaphore(0);
    private RdsNode node;
    private RdsSocket socket;
    private RdsSocket peer;

    @BeforeEach
    void bind() throws IOException {
        node = nodes.node(Transport.TCP);
        socket = Nodes.bind(node);
        peer = Nodes.bind(nodes.node(Transport.TCP));
    }

    @Test
    void theListenerRunsOnceUntilAPollComesBackShort() throws Exception {
        socket.onReadable(calls::release);
        deliver(3);
        awaitCall();
        assertThat(socket.poll(datagram -> {}, 3)).isEqualTo(3);
        deliver(1);
        assertThat(calls.availablePermits()).isZero();

        assertThat(socket.poll(datagram -> {}, 3)).isEqualTo(1);
        deliver(1);
        awaitCall();
    }

    @Test
    void theListenerHearsOfWhatWasQueuedBeforeItAndOfTheClose() throws Exception {
        deliver(1);
        socket.onReadable(calls::release);
        awaitCall();
        assertThat(socket.poll(datagram -> {}, 2)).isEqualTo(1);

        node.close();

        awaitCall();
        assertThatThrownBy(() -> socket.poll(datagram -> {}, 1)).isInstanceOf(SocketException.class);
    }

    @Test
    void aRemovedListenerHearsNothing() throws Exception {
        socket.onReadable(calls::release);
        socket.onReadable(null);
        deliver(1);
        socket.close();

        assertThat(calls.availablePermits()).isZero();
    }

    @Test
    void aListenerThatHasOverflowedItsStackMayStillUseItsNode() throws Exception {
        socket.onReadable(() -> {
            try {
                callUntilTheStackEnds();
            } catch (StackOverflowError expected) {
                node.stats();
                calls.release();
            }
        });

        deliver(1);

        awaitCall();
    }

    @Test
    void theListenerHoldsNoLockAndMayEvenCloseItsNode() throws Exception {
        socket.onReadable(() -> {
            CompletableFuture.runAsync(node::stats).join();
            node.close();
            calls.release();
        });

        Nodes.send(peer, addressOf(socket), "last");

        awaitCall();
    }

    @Test
    void anEventLoopMissesNoDatagram() throws Exception {
        socket.onReadable(calls::release);
        for (int trip = 0; trip < 2_000; trip++) {
            Nodes.send(peer, addressOf(socket), "request");
            do {
                awaitCall();
            } while (socket.poll(datagram -> socket.send(datagram.payload(), datagram.source()), 2) == 0);
            assertThat(Nodes.receive(peer).text()).isEqualTo("request");
        }
    }

    @Test
    void readinessDoesNotWaitBehindAReportButTheCloseDoes() throws Exception {
        Semaphore resume = new Semaphore(0);
        socket.onUndelivered(report -> {
            calls.release();
            resume.acquireUninterruptibly();
        });
        InetSocketAddress absent = Ports.freeAddress();
        Nodes.send(socket, absent, "lost");
        socket.cancelSentTo(absent);
        awaitCall();

        CompletableFuture<Void> readable = socket.whenReadable();
        deliver(1);
        readable.get(DEADLINE_SECONDS, TimeUnit.SECONDS);
        socket.whenWritable(addressOf(peer), 1).get(DEADLINE_SECONDS, TimeUnit.SECONDS);
        CompletableFuture<Void> closed = socket.closeAsync();

        assertThat(closed).isNotDone();
        resume.release();
        closed.get(DEADLINE_SECONDS, TimeUnit.SECONDS);
    }

    @Test
    void aDatagramWakesOneOfAPoolOfReaders() throws Exception {
        int datagrams = 50;
        List<Thread> pool = startReaders(32, datagram -> calls.release());
        long sleepsBefore = sleepsOf(pool);

        for (int i = 0; i < datagrams; i++) {
            Nodes.send(peer, addressOf(socket), "work");
            awaitCall();
        }

        assertThat(sleepsOf(pool) - sleepsBefore).isLessThanOrEqualTo(4L * datagrams);
    }

    @Test
    void aBurstReachesAsManyReadersAsItHasDatagrams() throws Exception {
        CountDownLatch allBusy = new CountDownLatch(8);
        startReaders(8, datagram -> {
            allBusy.countDown();
            Await.until("every reader has a datagram", () -> allBusy.getCount() == 0);
        });

        deliver(8);

        assertThat(allBusy.await(DEADLINE_SECONDS, TimeUnit.SECONDS)).isTrue();
    }

    @Test
    void aPacketThatTheApplicationHasLockedHoldsUpNoOtherCall() throws Exception {
        DatagramPacket packet = new DatagramPacket(new byte[8], 8);
        AtomicReference<Thread> reader = new AtomicReference<>();
        deliver(1);
        synchronized (packet) {
            var unused = nodes.inBackground(() -> {
                reader.set(Thread.currentThread());
                socket.receive(packet);
            });
            Await.until(
                    "the reader is held up",
                    () -> reader.get() != null && reader.get().getState() == Thread.State.BLOCKED);

            assertThat(socket.poll(datagram -> {}, 1)).isEqualTo(1);
            socket.close();
        }
    }

    private List<Thread> startReaders(int count, DatagramHandler handler) {
        List<Thread> pool = new CopyOnWriteArrayList<>();
        for (int i = 0; i < count; i++) {
            var unused = nodes.inBackground(() -> {
                pool.add(Thread.currentThread());
                while (true) {
                    socket.receive(handler);
                }
            });
        }
        Await.until(
                "all sleep but the one in the selector",
                () -> pool.size() == count
                        && pool.stream()
                                        .filter(thread -> thread.getState() == Thread.State.TIMED_WAITING)
                                        .count()
                                >= count - 1);
        return pool;
    }

    private static long sleepsOf(List<Thread> threads) {
        long[] ids = threads.stream().mapToLong(Thread::getId).toArray();
        return Stream.of(ManagementFactory.getThreadMXBean().getThreadInfo(ids))
                .mapToLong(ThreadInfo::getWaitedCount)
                .sum();
    }

    private void deliver(int datagrams) throws IOException {
        for (int i = 0; i < datagrams; i++) {
            Nodes.send(peer, addressOf(socket), "datagram");
        }
        peer.flush(Await.DEADLINE);
    }

    private void awaitCall() throws InterruptedException {
        assertThat(calls.tryAcquire(DEADLINE_SECONDS, TimeUnit.SECONDS))
                .as("the listener has run")
                .isTrue();
    }

    @Test
    void aListenerMayCloseANodeThatAnotherThreadIsClosing() throws Exception {
        RdsNode node = nodes.node(Transport.TCP);
        RdsSocket socket = Nodes.bind(node);
        CountDownLatch called = new CountDownLatch(1);
        socket.onReadable(() -> {
            if (called.getCount() > 0) {
                called.countDown();
                Await.until("the other close has begun", socket::isClosed);
                node.close();
            }
        });
        Nodes.send(Nodes.bind(nodes.node(Transport.TCP)), Nodes.addressOf(socket), "wake up");
        called.await();

        nodes.inBackground(node::close).get();

        assertThat(socket.isClosed()).isTrue();
    }

    @SuppressWarnings("InfiniteRecursion")
    private void callUntilTheStackEnds() {
        socket.pendingBytes(peer.getLocalSocketAddress());
        callUntilTheStackEnds();
    }
}
