package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.DatagramPacket;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Several threads call a socket's public methods at random, while numbered datagrams flow both ways, and one of them
 * closes it under the others. {@code -Dstress.seed} and {@code -Dstress.calls} make other and longer runs.
 */
class EveryMethodStressTest {
    private static final long SEED = Long.getLong("stress.seed", 1);
    private static final int CALLS = Integer.getInteger("stress.calls", 4_000);
    private static final int THREADS = 4;
    private static final int MAX_BYTES = 40_000;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final Set<Long> accepted = ConcurrentHashMap.newKeySet();
    private final Queue<Long> delivered = new ConcurrentLinkedQueue<>();
    private final Queue<Long> certainlyLost = new ConcurrentLinkedQueue<>();
    private final Queue<Long> perhapsLost = new ConcurrentLinkedQueue<>();
    private final Queue<Long> received = new ConcurrentLinkedQueue<>();
    private final Queue<CompletableFuture<?>> futures = new ConcurrentLinkedQueue<>();
    private final CountDownLatch callsMade = new CountDownLatch(THREADS);
    private volatile boolean inputEnded;
    private RdsSocket socket;
    private InetSocketAddress peerAddress;
    private MemoryKey key;

    @ParameterizedTest
    @EnumSource(names = {"TCP", "SHARED_MEMORY"})
    void everyDatagramIsAccountedFor(Transport transport) throws Exception {
        RdsNode node = nodes.node(transport);
        RdsNode peerNode = nodes.node(transport);
        RdsSocket peer = Nodes.bind(peerNode);
        socket = Nodes.bind(node);
        peerAddress = addressOf(peer);
        key = peerNode.allocateRegion(8).grant(0, 8, MemoryRegion.Access.READ);
        socket.setSoTimeout(1);
        socket.onUndelivered(this::noteReport);
        var unused = nodes.inBackground(() -> {
            while (true) {
                peer.receive(datagram -> delivered.add(numberOf(datagram.payload())));
            }
        });
        List<Future<?>> callers = new ArrayList<>();
        for (int thread = 0; thread < THREADS; thread++) {
            callers.add(nodes.inBackground(new Caller(thread)::callUntilClosed));
        }

        long sentByPeer = 0;
        for (SplittableRandom random = new SplittableRandom(SEED); sentByPeer < CALLS; sentByPeer++) {
            peer.send(payload(sentByPeer, random), socket.getLocalSocketAddress());
        }
        peer.flush(Await.DEADLINE);
        callsMade.await();
        inputEnded = true;
        socket.shutdownInput();
        CompletableFuture<Void> closed = socket.closeAsync();
        socket.close();
        closed.get();
        for (Future<?> caller : callers) {
            caller.get();
        }

        Await.until("every future has ended", () -> futures.stream().allMatch(Future::isDone));
        Await.until("every accepted datagram has met a fate", () -> fates().containsAll(accepted));
        assertThat(accepted.containsAll(fates()))
                .as("only what was accepted has a fate")
                .isTrue();
        assertThat(delivered).doesNotHaveDuplicates().hasSizeGreaterThan(CALLS / 10);
        assertThat(Stream.concat(certainlyLost.stream(), perhapsLost.stream()))
                .isNotEmpty()
                .doesNotHaveDuplicates();
        assertThat(certainlyLost.stream().filter(new HashSet<>(delivered)::contains))
                .isEmpty();
        for (long thread = 0; thread < THREADS; thread++) {
            long sender = thread;
            assertThat(delivered.stream().filter(number -> number >> 32 == sender))
                    .isSorted();
        }
        NodeStats stats = node.stats();
        assertThat(received).isNotEmpty().doesNotHaveDuplicates();
        assertThat(received.size() + stats.counter("datagrams_filtered") + stats.counter("datagrams_unread_at_close"))
                .isEqualTo(sentByPeer);
    }

    @Test
    void noMethodIsLeftOut() {
        Set<String> called = new HashSet<>(new Caller(0).calls.keySet());
        called.addAll(List.of("shutdownInput", "close", "closeAsync"));

        assertThat(Stream.of(RdsSocket.class.getDeclaredMethods())
                        .filter(method -> Modifier.isPublic(method.getModifiers()) && !isGetter(method))
                        .map(Method::getName))
                .isSubsetOf(called);
    }

    private static boolean isGetter(Method method) {
        return method.getParameterCount() == 0 && method.getName().matches("(get|is|to|supported)[A-Z].*");
    }

    private Set<Long> fates() {
        Set<Long> fates = new HashSet<>(delivered);
        fates.addAll(certainlyLost);
        fates.addAll(perhapsLost);
        return fates;
    }

    private void noteReport(Undelivered report) {
        (report.mayHaveArrived() ? perhapsLost : certainlyLost).add(numberOf(report.payload()));
    }

    private void noteArrival(Datagram datagram) {
        received.add(numberOf(datagram.payload()));
    }

    /** The number at both ends shows that the datagram is whole. */
    private static ByteBuffer payload(long number, SplittableRandom random) {
        int bytes = 16 + random.nextInt(random.nextInt(8) == 0 ? MAX_BYTES - 16 : 100);
        return ByteBuffer.allocate(bytes).putLong(0, number).putLong(bytes - 8, number);
    }

    private static long numberOf(ByteBuffer payload) {
        long number = payload.getLong(payload.position());
        return number == payload.getLong(payload.limit() - 8) ? number : -1;
    }

    private interface Send {
        boolean accepts(ByteBuffer data) throws IOException;
    }

    private final class Caller {
        private final Map<String, Nodes.Task> calls = new TreeMap<>();
        private final SplittableRandom random;
        private final byte[] array = new byte[MAX_BYTES];
        private long next;

        Caller(int thread) {
            random = new SplittableRandom(SEED * THREADS + thread);
            next = (long) thread << 32;
            calls.put("send", () -> sendSome(this::send));
            calls.put("trySend", () -> sendSome(data -> socket.trySend(data, peerAddress)));
            calls.put(
                    "trySendToAll",
                    () -> sendSome(data ->
                            socket.trySendToAll(data, List.of(peerAddress)).isEmpty()));
            calls.put("sendAsync", () -> sendSome(this::sendAsync));
            calls.put("watch", () -> socket.watch(peerAddress, event -> {}).close());
            calls.put("receive", this::receive);
            calls.put("poll", () -> socket.poll(EveryMethodStressTest.this::noteArrival, random.nextInt(20)));
            calls.put("onReadable", () -> socket.onReadable(random.nextBoolean() ? null : () -> {}));
            calls.put("onUndelivered", () -> socket.onUndelivered(EveryMethodStressTest.this::noteReport));
            calls.put("whenReadable", () -> keep(socket.whenReadable()));
            calls.put("whenWritable", () -> keep(socket.whenWritable(peerAddress, random.nextInt(MAX_BYTES))));
            calls.put("whenDelivered", () -> keep(socket.whenDelivered(peerAddress)));
            calls.put(
                    "remoteRegion",
                    () -> keep(socket.remoteRegion(peerAddress, key).read(0, ByteBuffer.allocate(8))));
            calls.put("flush", () -> socket.flush(Duration.ofNanos(random.nextInt(200_000))));
            calls.put(
                    "pendingBytes",
                    () -> assertThat(socket.pendingBytes(peerAddress)).isNotNegative());
            calls.put("cancelSentTo", () -> socket.cancelSentTo(peerAddress));
            calls.put("connect", () -> socket.connect(peerAddress));
            calls.put("disconnect", () -> socket.disconnect());
            calls.put("setSendTimeout", () -> socket.setSendTimeout(Duration.ofMillis(random.nextInt(3))));
            calls.put("setSoTimeout", () -> socket.setSoTimeout(1 + random.nextInt(2)));
            calls.put("setSendBufferSize", () -> socket.setSendBufferSize(1 << random.nextInt(14, 23)));
            calls.put("setReceiveBufferSize", () -> socket.setReceiveBufferSize(1 << random.nextInt(14, 23)));
            calls.put("setReuseAddress", () -> socket.setReuseAddress(random.nextBoolean()));
            calls.put("setBroadcast", () -> socket.setBroadcast(random.nextBoolean()));
            calls.put("setTrafficClass", () -> socket.setTrafficClass(random.nextInt(256)));
            calls.put("setOption", () -> socket.setOption(StandardSocketOptions.SO_SNDBUF, 1));
            calls.put("getOption", () -> socket.getOption(StandardSocketOptions.SO_RCVBUF));
            calls.put("bind", () -> refused(() -> socket.bind(null)));
            calls.put("joinGroup", () -> refused(() -> socket.joinGroup(peerAddress, null)));
            calls.put("leaveGroup", () -> refused(() -> socket.leaveGroup(peerAddress, null)));
            calls.put("getters", this::callGetters);
        }

        void callUntilClosed() throws Exception {
            List<Nodes.Task> choices = List.copyOf(calls.values());
            int made = 0;
            try {
                while (!socket.isClosed()) {
                    try {
                        choices.get(random.nextInt(choices.size())).run();
                    } catch (SocketTimeoutException | UndeliveredException allowed) {
                        // The ledgers judge it.
                    } catch (IOException | UncheckedIOException e) {
                        assertThat(inputEnded).as("ending, as it threw %s", e).isTrue();
                    }
                    if (++made == CALLS) {
                        callsMade.countDown();
                    }
                }
            } finally {
                if (made < CALLS) {
                    callsMade.countDown();
                }
            }
        }

        private void sendSome(Send send) throws IOException {
            for (int left = random.nextInt(10); left > 0; left--) {
                long number = next++;
                if (send.accepts(payload(number, random))) {
                    accepted.add(number);
                }
            }
        }

        private boolean send(ByteBuffer data) throws IOException {
            if (random.nextBoolean()) {
                socket.send(data, peerAddress);
            } else if (random.nextBoolean()) {
                socket.send(new ByteBuffer[] {data.slice(0, 5), data.position(5)}, peerAddress);
            } else {
                socket.send(new DatagramPacket(data.array(), data.arrayOffset(), data.limit(), peerAddress));
            }
            return true;
        }

        /** Its future tells its fate, in place of a report. */
        private boolean sendAsync(ByteBuffer data) {
            long number = numberOf(data);
            Duration timeToLive =
                    random.nextBoolean() ? Await.DEADLINE : Duration.ofNanos(1 + random.nextInt(1_000_000));
            CompletableFuture<Void> fate = socket.sendAsync(data, peerAddress, timeToLive);
            futures.add(fate.whenComplete((done, failure) -> {
                if (failure != null) {
                    boolean unknown = failure instanceof UndeliveredException lost && lost.mayHaveArrived();
                    (unknown ? perhapsLost : certainlyLost).add(number);
                }
            }));
            keep(fate);
            return true;
        }

        private void receive() throws IOException {
            ByteBuffer into = ByteBuffer.wrap(array);
            DatagramPacket packet = new DatagramPacket(array, array.length);
            switch (random.nextInt(3)) {
                case 0 -> socket.receive(EveryMethodStressTest.this::noteArrival);
                case 1 -> {
                    socket.receive(into);
                    received.add(numberOf(into.flip()));
                }
                default -> {
                    socket.receive(packet);
                    received.add(numberOf(into.limit(packet.getLength())));
                }
            }
        }

        private void keep(CompletableFuture<?> future) {
            futures.add(future);
            if (random.nextBoolean()) {
                future.cancel(false);
            }
        }

        private void refused(Nodes.Task call) {
            assertThatThrownBy(call::run).isInstanceOf(SocketException.class);
        }

        private void callGetters() throws Exception {
            for (Method method : RdsSocket.class.getDeclaredMethods()) {
                try {
                    if (Modifier.isPublic(method.getModifiers()) && isGetter(method)) {
                        method.invoke(socket);
                    }
                } catch (InvocationTargetException e) {
                    throw (Exception) e.getCause();
                }
            }
        }
    }
}
