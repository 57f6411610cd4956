package io.rds4j;

import static io.rds4j.Nodes.addressOf;
import static io.rds4j.Outcomes.LONG;
import static io.rds4j.Outcomes.bytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RdsExchangeTest {
    private static final RequestHandler ECHO = (request, sender) -> request;

    @RegisterExtension
    final Nodes nodes = new Nodes();

    private final ExecutorService pool = Executors.newCachedThreadPool();
    private final InetSocketAddress address = Ports.freeAddress();
    private final CountDownLatch release = new CountDownLatch(1);
    private final List<String> ran = new CopyOnWriteArrayList<>();

    /** Holds up the requests that say "wait" until they are released. */
    private final RequestHandler gated = (request, sender) -> {
        ran.add(text(request).strip());
        if (text(request).startsWith("wait")) {
            release.await();
        }
        return request;
    };

    @AfterEach
    void stopHandlers() {
        release.countDown();
        pool.shutdown();
    }

    @Fabric.OnEach
    void everyCallerGetsItsOwnReplyHoweverItWaits(Fabric fabric) throws Exception {
        server(fabric, Runnable::run, ECHO);
        RdsExchange client = client(fabric);

        for (int i = 0; i < 100; i++) {
            CompletableFuture<ByteBuffer> reply = ask(client, "call " + i);
            switch (i / 5 % 4) {
                case 0 -> reply.join();
                case 1 -> reply.get();
                case 2 -> reply.thenApply(ByteBuffer::remaining).get();
                default -> CompletableFuture.anyOf(reply).get();
            }
            assertThat(await(reply)).isEqualTo("call " + i);
        }
        List<Future<?>> threads = new ArrayList<>();
        for (String name : List.of("a", "b", "c".repeat(40_000))) {
            threads.add(nodes.inBackground(() -> {
                for (int i = 0; i < 50; i++) {
                    assertThat(await(ask(client, name + i))).isEqualTo(name + i);
                }
            }));
        }
        for (Future<?> thread : threads) {
            thread.get();
        }
    }

    @Test
    void aClosedExchangeIsCollectedWhileItsNodeLives() throws IOException {
        RdsNode node = nodes.node();
        WeakReference<RequestHandler> handler = serveAndClose(node);

        Await.until("its handler is collected", () -> {
            System.gc();
            return handler.refersTo(null);
        });

        assertThat(node.bind(address).isBound()).as("the node lives").isTrue();
    }

    @Test
    void requestsRunOnceAndInOrderAcrossBrokenLinks() throws Exception {
        server(Fabric.TCP, Runnable::run, gated);
        RdsNode node = nodes.node(Fabric.TCP::configure);
        RdsExchange client = RdsExchange.over(Nodes.bind(node));
        List<String> asked = new ArrayList<>();
        List<CompletableFuture<ByteBuffer>> replies = new ArrayList<>();

        for (int i = 0; i < 1000; i++) {
            asked.add("call " + i);
            replies.add(ask(client, "call " + i));
            if (i % 200 == 100) {
                await(replies.get(i - 50));
                node.resetLinks();
            }
        }

        for (int i = 0; i < asked.size(); i++) {
            assertThat(await(replies.get(i))).isEqualTo(asked.get(i));
        }
        assertThat(ran).isEqualTo(asked);
        assertThat(node.stats().counter("links_lost")).isPositive();
    }

    @Test
    void aHostNameASenderAndItsOwnAddressCanBeAsked() throws Exception {
        RdsExchange[] server = new RdsExchange[1];
        server[0] = server(
                Fabric.TCP,
                pool,
                (request, sender) -> text(request).equals("call me back")
                        ? server[0].request(request, sender, LONG).get()
                        : request);
        RdsExchange client = client(Fabric.TCP);
        client.onRequest(Runnable::run, (request, sender) -> bytes("the client"));
        SocketAddress name = InetSocketAddress.createUnresolved("localhost", address.getPort());

        assertThat(await(client.request(bytes("call me back"), name, LONG))).isEqualTo("the client");
        assertThat(await(ask(server[0], "myself"))).isEqualTo("myself");
    }

    @Test
    void aHandlersExceptionFailsTheRequestAsOneLineOfText() throws Exception {
        server(Fabric.TCP, pool, (request, sender) -> {
            if (request.hasRemaining()) {
                throw new IOException("no such\n\u001b[31mkey");
            }
            return null;
        });
        RdsExchange client = client(Fabric.TCP);

        assertFails(ask(client, "key"), true, "java.io.IOException: no such  [31mkey");
        assertFails(ask(client, ""), true, "returned null");
    }

    @Test
    void withoutAHandlerOrAThreadForItNothingRuns() throws Exception {
        RdsExchange server = RdsExchange.over(Nodes.bind(nodes.node(), address));
        RdsExchange client = client(Fabric.TCP);
        assertFails(ask(client, "early"), false, "no handler");

        List<Runnable> kept = new CopyOnWriteArrayList<>();
        server.onRequest(
                task -> {
                    kept.add(task);
                    throw new RejectedExecutionException("full");
                },
                gated);
        assertFails(ask(client, "rejected"), false, "full");
        kept.get(0).run();
        assertThat(ran).isEmpty();
    }

    @Fabric.OnEach
    void anAbsentPeerFailsAtOnceAndIsFoundAsSoonAsItIsThere(Fabric fabric) throws Exception {
        RdsExchange client = client(fabric);
        assertFails(ask(client, "too early"), false, "the peer is down");

        server(fabric, pool, gated);

        assertThat(await(ask(client, "now"))).isEqualTo("now");
        assertThat(ran).containsExactly("now");
    }

    @Fabric.OnEach
    void aPeerThatGoesFailsWhatItHadAndItsSuccessorGetsNoneOfIt(Fabric fabric) throws Exception {
        RdsNode node = nodes.node(fabric::configure);
        RdsExchange.over(Nodes.bind(node, address)).onRequest(pool, gated);
        RdsExchange client = client(fabric);
        CompletableFuture<ByteBuffer> running = ask(client, "wait");
        Await.until("the handler runs", () -> !ran.isEmpty());

        node.close();
        server(fabric, pool, gated);

        assertFails(running, true, "");
        assertThat(await(askUntilRun(client, "next"))).isEqualTo("next");
        assertThat(ran).containsExactly("wait", "next");
    }

    @Test
    void aRequestThatTimesOutOrIsCancelledBeforeItLeftNeverRuns() throws Exception {
        RdsSocket socket = Nodes.bind(nodes.node(Fabric.TCP::configure), address);
        socket.setReceiveBufferSize(64 << 10);
        RdsExchange.over(socket).onRequest(Runnable::run, gated);
        RdsExchange client = client(Fabric.TCP);
        CompletableFuture<ByteBuffer> running = ask(client, "wait");
        Await.until("the handler runs", () -> !ran.isEmpty());
        for (int i = 0; i < 40; i++) {
            CompletableFuture<?> unused = ask(client, " ".repeat(100_000));
        }

        CompletableFuture<ByteBuffer> cancelled = ask(client, "cancelled");
        assertFails(client.request(bytes("late"), address, Duration.ofMillis(20)), false, "timed out");
        assertThat(cancelled.cancel(false)).isTrue();
        release.countDown();

        assertThat(await(ask(client, "last"))).isEqualTo("last");
        assertThat(await(running)).isEqualTo("wait");
        assertThat(ran).hasSize(42).doesNotContain("late", "cancelled");
    }

    @Test
    void aRequestThatTimesOutInItsHandlerMayHaveRun() throws Exception {
        server(Fabric.TCP, pool, gated);
        RdsExchange client = client(Fabric.TCP);
        await(ask(client, "hello"));

        assertFails(client.request(bytes("wait"), address, Duration.ofMillis(500)), true, "timed out");
        release.countDown();

        assertThat(await(ask(client, "next"))).isEqualTo("next");
    }

    @Test
    void bothEndsBoundWhatIsOutstandingAndOtherPeersAreStillServed() throws Exception {
        List<Runnable> queued = new CopyOnWriteArrayList<>();
        server(Fabric.TCP, queued::add, ECHO);
        RdsExchange greedy = client(Fabric.TCP);
        List<CompletableFuture<ByteBuffer>> replies = new ArrayList<>();
        for (int i = 0; i < 4096; i++) {
            replies.add(ask(greedy, ""));
        }
        assertThat(ask(greedy, "")).isDone().satisfies(over -> assertFails(over, false, "too many requests"));
        Await.until("all are queued", () -> queued.size() == 4096);

        replies.get(0).cancel(false);
        assertFails(ask(greedy, ""), false, "too many requests");

        CompletableFuture<ByteBuffer> modest = ask(client(Fabric.TCP), "modest");
        Await.until("the other peer's is queued", () -> queued.size() == 4097);
        queued.forEach(Runnable::run);
        assertThat(await(modest)).isEqualTo("modest");
        assertThat(await(replies.get(4095))).isEmpty();
    }

    @Test
    void whatIsTooLargeForEitherNodeFailsAtOnce() throws Exception {
        RdsNode small = nodes.node(builder -> builder.maxDatagramBytes(100_000));
        RdsExchange modest = RdsExchange.over(Nodes.bind(small, address));
        RdsSocket socket = Nodes.bind(nodes.node());
        RdsExchange large = RdsExchange.over(socket);
        modest.onRequest(pool, (request, sender) -> ByteBuffer.allocate(200_000));
        large.onRequest(pool, (request, sender) -> ByteBuffer.allocate(200_000));

        assertFails(large.request(ByteBuffer.allocate(200_000), address, LONG), false, "TOO_LARGE");
        assertFails(modest.request(ByteBuffer.allocate(200_000), addressOf(socket), LONG), false, "TOO_LARGE");
        assertFails(large.request(bytes(""), address, LONG), true, "reply is too large");
        assertFails(modest.request(bytes(""), addressOf(socket), LONG), true, "reply is too large");
    }

    @Test
    void theFormatIsAsDocumentedAndOnlyThePeerThatWasAskedCanAnswer() throws Exception {
        RdsNode node = nodes.node();
        RdsSocket asked = Nodes.bind(node, address);
        RdsSocket neighbour = Nodes.bind(node);
        RdsSocket stranger = Nodes.bind(nodes.node());
        RdsSocket socket = Nodes.bind(nodes.node());
        CompletableFuture<ByteBuffer> reply = ask(RdsExchange.over(socket), "question");

        long helloId = expect(asked, 1, "");
        answer(stranger, socket, 2, helloId, "");
        answer(asked, socket, 2, helloId, "");
        long id = expect(asked, 3, "question");
        for (int kind = 0; kind < 9; kind++) {
            answer(stranger, socket, kind, id, "forged");
            answer(neighbour, socket, kind, id, "forged");
        }
        for (String foreign : List.of("", "RDX", "RDX\u0001", "RDX\u0002\u0004 of a later version")) {
            Nodes.send(asked, addressOf(socket), foreign);
        }
        answer(asked, socket, 4, id + 1, "another's");
        answer(asked, socket, 4, id, "answer");

        assertThat(await(reply)).isEqualTo("answer");
    }

    @Test
    void aSocketWithoutAnExchangeGetsNoRequest() throws Exception {
        RdsSocket plain = Nodes.bind(nodes.node(), address);
        RdsExchange client = client(Fabric.TCP);
        CompletableFuture<ByteBuffer> reply = ask(client, "question");
        expect(plain, 1, "");

        assertFails(client.request(bytes(""), address, Duration.ofMillis(1)), false, "answered as an RdsExchange");
        plain.close();
        assertFails(reply, false, "");
    }

    @Fabric.OnEach
    void restartsUnderLoadLoseNothingAndRepeatNothing(Fabric fabric) throws Exception {
        Set<String> handled = ConcurrentHashMap.newKeySet();
        RequestHandler once = (request, sender) -> handled.add(text(request)) ? request : bytes("twice");
        RdsExchange client = client(fabric);
        AtomicBoolean stop = new AtomicBoolean();
        AtomicInteger answered = new AtomicInteger();
        List<Future<?>> load = new ArrayList<>();
        for (int thread = 0; thread < 4; thread++) {
            String name = thread + ":";
            load.add(nodes.inBackground(() -> {
                for (int i = 0; !stop.get(); i++) {
                    assertThat(await(askUntilRun(client, name + i))).isEqualTo(name + i);
                    answered.incrementAndGet();
                }
            }));
        }

        for (int life = 0; life < 4; life++) {
            try (RdsNode node = nodes.node(fabric::configure);
                    RdsExchange server = RdsExchange.over(Nodes.bind(node, address))) {
                server.onRequest(life % 2 == 0 ? pool : Runnable::run, once);
                int goal = answered.get() + 200;
                Await.until("load", () -> answered.get() > goal || load.stream().anyMatch(Future::isDone));
            }
        }
        server(fabric, pool, once);
        stop.set(true);

        for (Future<?> thread : load) {
            thread.get();
        }
        assertThat(handled).hasSize(answered.get());
    }

    @Test
    void closeRefusesNewRequestsAndLetsAHandlerFinishWithRequestsOfItsOwn() throws Exception {
        RdsExchange client = client(Fabric.TCP);
        client.onRequest(Runnable::run, ECHO);
        RdsSocket socket = Nodes.bind(nodes.node(), address);
        RdsExchange server = RdsExchange.over(socket);
        server.onRequest(
                pool,
                (request, sender) -> server.request(gated.answer(request, sender), sender, LONG)
                        .get());
        CompletableFuture<ByteBuffer> running = ask(client, "wait");
        Await.until("the handler runs", () -> !ran.isEmpty());

        Future<?> closing = nodes.inBackground(server::close);
        Await.until(
                "a refusal",
                () -> ask(client, "new")
                        .handle((reply, failure) -> failure != null)
                        .get());
        assertFails(ask(client, "new"), false, "closing");
        release.countDown();

        assertThat(await(running)).isEqualTo("wait");
        closing.get();
        assertThat(socket.isClosed()).isTrue();
        assertFails(ask(server, "after"), false, "closed");
    }

    @Test
    void aHandlerMayCloseItsExchangeButNotWaitOnTheReceivingThread() throws Exception {
        RdsSocket socket = Nodes.bind(nodes.node(), address);
        RdsExchange server = RdsExchange.over(socket);
        RdsExchange client = client(Fabric.TCP);
        server.onRequest(
                Runnable::run,
                (request, sender) -> server.request(request, sender, LONG).get());
        assertFails(ask(client, "deadlock"), true, "cannot wait for one");

        server.onRequest(pool, (request, sender) -> {
            server.close();
            return request;
        });

        assertThat(await(ask(client, "stop"))).isEqualTo("stop");
        Await.until("the socket is closed", socket::isClosed);
    }

    @Test
    void closingTheSocketFailsWhatIsOutstanding() throws Exception {
        server(Fabric.TCP, pool, gated);
        RdsSocket socket = Nodes.bind(nodes.node());
        RdsExchange client = RdsExchange.over(socket);
        CompletableFuture<ByteBuffer> running = ask(client, "wait");
        Await.until("the handler runs", () -> !ran.isEmpty());

        socket.close();

        assertFails(running, true, "closed");
        assertFails(ask(client, "after"), false, "closed");
        client.close();
    }

    @Test
    void badArgumentsSayWhatIsWrong() throws Exception {
        RdsExchange client = client(Fabric.TCP);

        assertThatThrownBy(() -> client.request(bytes(""), address, Duration.ZERO))
                .hasMessageContaining("is zero");
        assertThatThrownBy(() -> client.request(bytes(""), address, Duration.ofSeconds(-1)))
                .hasMessageContaining("negative");
        assertFails(client.request(bytes(""), Nodes.ANY_LOOPBACK_PORT, LONG), false, "port 0");
    }

    private RdsExchange server(Fabric fabric, Executor executor, RequestHandler handler) throws IOException {
        RdsExchange server = RdsExchange.over(Nodes.bind(nodes.node(fabric::configure), address));
        server.onRequest(executor, handler);
        return server;
    }

    private RdsExchange client(Fabric fabric) throws IOException {
        return RdsExchange.over(Nodes.bind(nodes.node(fabric::configure)));
    }

    /** Its timeout is longer than the test's, so a failure is never that. */
    private CompletableFuture<ByteBuffer> ask(RdsExchange client, String text) {
        return client.request(bytes(text), address, LONG);
    }

    private CompletableFuture<ByteBuffer> askUntilRun(RdsExchange client, String text) throws InterruptedException {
        return untilRun(() -> ask(client, text));
    }

    /** What an application does: it asks again whenever that is safe. */
    static CompletableFuture<ByteBuffer> untilRun(Supplier<CompletableFuture<ByteBuffer>> request)
            throws InterruptedException {
        while (true) {
            CompletableFuture<ByteBuffer> reply = request.get();
            try {
                reply.get();
                return reply;
            } catch (ExecutionException failed) {
                if (((RequestFailedException) failed.getCause()).mayHaveRun()) {
                    return reply;
                }
            }
        }
    }

    private static String await(CompletableFuture<ByteBuffer> reply) throws Exception {
        return text(reply.get(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS));
    }

    static void assertFails(CompletableFuture<ByteBuffer> reply, boolean mayHaveRun, String why) {
        assertThatThrownBy(() -> await(reply)).cause().isInstanceOfSatisfying(RequestFailedException.class, failure -> {
            assertThat(failure).hasMessageContaining(why);
            assertThat(failure.mayHaveRun()).as(failure.getMessage()).isEqualTo(mayHaveRun);
        });
    }

    private static long expect(RdsSocket socket, int kind, String body) throws IOException {
        ByteBuffer datagram = ByteBuffer.allocate(100);
        socket.receive(datagram);
        long id = datagram.getLong(8);
        assertThat(datagram.flip()).isEqualTo(frame(kind, id, body));
        return id;
    }

    private static void answer(RdsSocket from, RdsSocket to, int kind, long id, String body) throws Exception {
        from.sendAsync(frame(kind, id, body), addressOf(to), LONG).get();
    }

    private static ByteBuffer frame(int kind, long id, String body) {
        byte[] start = {'R', 'D', 'X', 1, (byte) kind, 0, 0, 0};
        return ByteBuffer.allocate(100).put(start).putLong(id).put(bytes(body)).flip();
    }

    private static String text(ByteBuffer bytes) {
        return UTF_8.decode(bytes.duplicate()).toString();
    }

    private WeakReference<RequestHandler> serveAndClose(RdsNode node) throws IOException {
        ByteBuffer answer = bytes("captured, so that the handler is an object of its own");
        RequestHandler handler = (request, sender) -> answer;
        try (RdsExchange exchange = RdsExchange.over(node.bind(address))) {
            exchange.onRequest(pool, handler);
        }
        return new WeakReference<>(handler);
    }
}
