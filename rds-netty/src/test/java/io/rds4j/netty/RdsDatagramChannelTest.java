package io.rds4j.netty;

import static io.rds4j.netty.Events.next;
import static io.rds4j.netty.Loops.ANY_LOOPBACK_PORT;
import static io.rds4j.netty.Loops.bind;
import static io.rds4j.netty.Loops.packet;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultEventLoopGroup;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Undelivered;
import io.rds4j.UndeliveredException;
import io.rds4j.fixtures.Await;
import io.rds4j.fixtures.LogCapture;
import io.rds4j.fixtures.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What follows from reliability, and so has no counterpart in UDP. */
class RdsDatagramChannelTest {
    private static final int LEAST_BUFFER_BYTES = 64 * 1024;
    private static final int DATAGRAM_BYTES = 16 * 1024;

    @RegisterExtension
    final Loops loops = new Loops();

    private final List<RdsNode> nodes = new ArrayList<>();
    private final Events atSender = new Events();

    @AfterEach
    void closeNodes() {
        nodes.forEach(RdsNode::close);
    }

    @Test
    void aDatagramIsNotCutToTheAllocatorsGuess() throws Exception {
        Events events = new Events();
        DatagramChannel receiver = bind(bootstrap().handler(events));
        receiver.config().setRecvByteBufAllocator(new FixedRecvByteBufAllocator(16));
        String text = "0123456789".repeat(300_000);

        open(node(), atSender)
                .writeAndFlush(packet(text, receiver.localAddress()))
                .sync();

        assertThat(text.equals(next(events.reads))).isTrue();
    }

    @Test
    void aStalledDestinationHoldsUpNoOtherAndLosesNothing() throws Exception {
        Events atStalled = new Events();
        Events atHealthy = new Events();
        DatagramChannel stalled = stalled(atStalled);
        DatagramChannel healthy = bind(bootstrap().handler(atHealthy));
        DatagramChannel sender = open(node(), atSender);
        List<ChannelFuture> writes = writeNumbers(sender, stalled.localAddress(), 100);

        sender.writeAndFlush(packet("passing", healthy.localAddress())).sync();

        assertThat(next(atHealthy.reads)).isEqualTo("passing");
        assertThat(writes.get(99).isDone()).isFalse();
        assertThat(sender.isWritable()).isFalse();

        stalled.config().setAutoRead(true);
        for (int i = 0; i < writes.size(); i++) {
            assertThat(next(atStalled.reads)).isEqualTo(number(i));
            writes.get(i).sync();
        }
        assertThat(sender.unsafe().outboundBuffer().totalPendingWriteBytes()).isZero();
        assertThat(sender.isWritable()).isTrue();
    }

    @Test
    void aWriterThatHeedsTheWaterMarksStreamsEverythingInOrder() throws Exception {
        int datagrams = 2_000;
        Events events = new Events();
        DatagramChannel receiver = stalled(events);
        DatagramChannel sender = open(node(), new ChannelInboundHandlerAdapter());
        AtomicInteger written = new AtomicInteger();
        sender.pipeline().addLast(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelWritabilityChanged(ChannelHandlerContext context) {
                while (sender.isWritable() && written.get() < datagrams) {
                    var unused = context.write(packet(number(written.getAndIncrement()), receiver.localAddress()));
                }
                context.flush();
            }
        });

        sender.pipeline().fireChannelWritabilityChanged();
        Await.until("the writer to be held", () -> written.get() > 0 && !sender.isWritable());
        assertThat(written.get()).isLessThan(datagrams / 2);
        receiver.config().setAutoRead(true);

        for (int i = 0; i < datagrams; i++) {
            assertThat(next(events.reads)).isEqualTo(number(i));
        }
    }

    @Test
    void aWriterThatIgnoresTheWaterMarksIsRefusedBeforeMemoryRunsOut() throws Exception {
        DatagramChannel sender = open(node(), atSender);
        InetSocketAddress first = stalled(new Events()).localAddress();
        InetSocketAddress second = stalled(new Events()).localAddress();
        ByteBuf mebibyte = Unpooled.wrappedBuffer(new byte[1 << 20]);

        for (InetSocketAddress to : List.of(first, second)) {
            ChannelFuture last = null;
            for (int i = 0; i < 100; i++) {
                last = sender.writeAndFlush(new DatagramPacket(mebibyte.retainedDuplicate(), to));
            }
            assertThat(last.await().cause())
                    .isInstanceOf(SocketException.class)
                    .hasMessageContainingAll(to.toString(), "isWritable()");
        }

        assertThat(mebibyte.refCnt() - 1).as("MiB that wait").isBetween(32 + 8, 32 + 17);
    }

    @Test
    void anUndeliveredReportReachesThePipelineAndFailsTheWritesBehindIt() throws Exception {
        DatagramChannel sender = open(node(RdsDatagramChannelTest::impatient), atSender);
        InetSocketAddress absent = Ports.freeAddress();

        List<ChannelFuture> writes = writeNumbers(sender, absent, 100);

        assertThat(writes.get(99).await().cause())
                .isInstanceOfSatisfying(
                        UndeliveredException.class,
                        e -> assertThat(e.mayHaveArrived()).isFalse());
        assertThat(reports()).first().satisfies(report -> {
            assertThat(UTF_8.decode(report.payload()).toString()).isEqualTo(number(0));
            assertThat(report.destination()).isEqualTo(absent);
            assertThat(report.reason()).isEqualTo(Undelivered.Reason.TIMED_OUT);
        });
        assertThat(sender.isActive()).isTrue();
    }

    @Test
    void listenersThatRetryTheirFailedWritesDoNotHangTheLoop() throws Exception {
        DatagramChannel sender = open(node(RdsDatagramChannelTest::impatient), atSender);
        InetSocketAddress absent = Ports.freeAddress();
        AtomicInteger retries = new AtomicInteger();
        ChannelFutureListener retry = new ChannelFutureListener() {
            @Override
            public void operationComplete(ChannelFuture write) {
                if (write.cause() instanceof UndeliveredException) {
                    retries.incrementAndGet();
                    var unused = sender.writeAndFlush(packet(number(0), absent)).addListener(this);
                }
            }
        };

        writeNumbers(sender, absent, 100).forEach(write -> write.addListener(retry));

        Await.until("writes are retried", () -> retries.get() > 1);
        assertThat(sender.eventLoop().submit(() -> {}).await(Await.DEADLINE.toMillis()))
                .isTrue();
    }

    @Test
    void aDatagramSurvivesAnAllocatorThatIsOutOfMemory() throws Exception {
        Events events = new Events();
        AtomicInteger refusals = new AtomicInteger();
        DatagramChannel receiver = bind(bootstrap().handler(events));
        receiver.config().setAllocator(new AbstractByteBufAllocator() {
            @Override
            protected ByteBuf newHeapBuffer(int capacity, int maxCapacity) {
                return newDirectBuffer(capacity, maxCapacity);
            }

            @Override
            protected ByteBuf newDirectBuffer(int capacity, int maxCapacity) {
                refusals.incrementAndGet();
                throw new OutOfMemoryError("a test");
            }

            @Override
            public boolean isDirectBufferPooled() {
                return false;
            }
        });

        open(node(), atSender)
                .writeAndFlush(packet("kept", receiver.localAddress()))
                .sync();

        assertThat(next(events.reads)).isEqualTo("kept");
        assertThat(refusals).hasValue(1);
    }

    @Test
    void theEndOfTheInputIsToldOnce() throws Exception {
        RdsSocket socket = node().bind(ANY_LOOPBACK_PORT);
        DatagramChannel channel = open(socket, atSender);
        assertThat(next(atSender.others)).isEqualTo("active");

        socket.shutdownInput();

        assertThat(next(atSender.others)).isInstanceOf(SocketException.class);
        channel.eventLoop().submit(() -> {}).sync();
        assertThat(atSender.others).isEmpty();
    }

    @Test
    void aReportThatNoHandlerTakesIsLogged() throws Exception {
        DatagramChannel sender = open(node(RdsDatagramChannelTest::impatient), new ChannelInboundHandlerAdapter());
        InetSocketAddress absent = Ports.freeAddress();
        try (LogCapture log = LogCapture.of(RdsDatagramChannel.class.getName())) {
            sender.writeAndFlush(packet("a", absent)).sync();

            Await.until("a warning", () -> !log.records().isEmpty());
            assertThat(log.records().get(0).getMessage()).contains(absent.toString(), "TIMED_OUT");
        }
    }

    @Test
    void aConnectedChannelThatDoesNotReadLearnsOfAnAbsentPeerFromAWrite() throws Exception {
        RdsNode node = node(RdsDatagramChannelTest::impatient);
        DatagramChannel sender = open(node, atSender);
        sender.eventLoop().submit(() -> sender.config().setAutoRead(false)).sync();
        sender.connect(Ports.freeAddress()).sync();

        sender.writeAndFlush(Unpooled.copiedBuffer("a", UTF_8)).sync();
        Await.until("a report", () -> !reports().isEmpty());
        node.resetLinks(); // Waits for the node's step that made the report, which sets the error last.

        assertThat(sender.writeAndFlush(Unpooled.copiedBuffer("b", UTF_8))
                        .await()
                        .cause())
                .isInstanceOf(PortUnreachableException.class);
    }

    @Test
    void whileAChannelLingersItsLoopRunsOnAndEveryWriteGetsAFate() throws Exception {
        Events atStalled = new Events();
        DatagramChannel stalled = stalled(atStalled);
        DatagramChannel sender = open(node(builder -> builder.linger(Duration.ofHours(1))), atSender);
        List<ChannelFuture> writes = writeNumbers(sender, stalled.localAddress(), 100);
        sender.writeAndFlush(packet("a", Ports.freeAddress())).sync();

        ChannelFuture closing = sender.close();

        assertThat(writes.get(99).await().cause()).isInstanceOf(ClosedChannelException.class);
        assertThat(sender.isOpen()).isFalse();
        stalled.config().setAutoRead(true);
        closing.sync();
        for (int i = 0; writes.get(i).isSuccess(); i++) {
            assertThat(next(atStalled.reads)).isEqualTo(number(i));
        }
        assertThat(reports()).extracting(Undelivered::reason).containsExactly(Undelivered.Reason.CLOSED);
        Await.until("the channel to be inactive", () -> atSender.others.contains("inactive"));
    }

    @Test
    void closingTheNodeClosesTheChannel() throws Exception {
        RdsNode node = node();
        DatagramChannel channel = open(node, atSender);

        node.close();

        channel.closeFuture().sync();
        assertThat(next(atSender.others)).isEqualTo("active");
        assertThat(next(atSender.others)).isEqualTo("inactive");
    }

    @Test
    void anEndlessStreamLeavesTheLoopsOtherChannelsTheirTurn() throws Exception {
        DatagramChannel udp = bind(loops.bootstrap(NioDatagramChannel.class).handler(new Events()));
        CompletableFuture<Integer> readsBeforeUdp = new CompletableFuture<>();
        AtomicInteger reads = new AtomicInteger();
        udp.pipeline().addFirst(new SimpleChannelInboundHandler<DatagramPacket>() {
            @Override
            protected void channelRead0(ChannelHandlerContext context, DatagramPacket packet) {
                readsBeforeUdp.complete(reads.get());
            }
        });
        RdsSocket socket = node().bind(ANY_LOOPBACK_PORT);
        for (int i = 0; i < 20_000; i++) {
            socket.send(ByteBuffer.allocate(1), socket.getLocalSocketAddress());
        }
        socket.flush(Await.DEADLINE);

        open(socket, new SimpleChannelInboundHandler<DatagramPacket>() {
            @Override
            protected void channelRead0(ChannelHandlerContext context, DatagramPacket packet) {
                if (reads.incrementAndGet() == 1) {
                    var unused = udp.writeAndFlush(packet("a", udp.localAddress()));
                }
            }
        });

        assertThat(readsBeforeUdp.get(1, TimeUnit.MINUTES)).isBetween(1, 5_000);
    }

    @Test
    @SuppressWarnings("deprecation") // Netty 4.1 has no other.
    void aGroupWithoutASelectorWillDo() throws Exception {
        DefaultEventLoopGroup group = new DefaultEventLoopGroup(1);
        try {
            DatagramChannel channel = bind(new Bootstrap()
                    .group(group)
                    .channel(RdsDatagramChannel.class)
                    .handler(atSender));

            channel.writeAndFlush(packet("a", channel.localAddress())).sync();

            assertThat(next(atSender.reads)).isEqualTo("a");
        } finally {
            group.shutdownGracefully(0, 60, TimeUnit.SECONDS).sync();
        }
    }

    @Test
    void multicastIsRefusedWithARemedy() throws Exception {
        DatagramChannel channel = bind(bootstrap().handler(atSender));

        assertThat(channel.joinGroup(InetAddress.getByName("239.1.2.3")).await().cause())
                .hasMessageContainingAll("no multicast", "NioDatagramChannel");
        assertThatThrownBy(() -> channel.config().setInterface(InetAddress.getLoopbackAddress()))
                .hasMessageContaining("no multicast");
    }

    private static RdsNode.Builder impatient(RdsNode.Builder builder) {
        return builder.deliveryTimeout(Duration.ofMillis(200));
    }

    private static String number(int number) {
        return String.format("%-" + DATAGRAM_BYTES + "d", number);
    }

    /** In one task, so that all are written before the first has a fate. */
    private static List<ChannelFuture> writeNumbers(Channel sender, InetSocketAddress to, int count) throws Exception {
        List<ChannelFuture> writes = new ArrayList<>();
        sender.eventLoop()
                .submit(() -> {
                    for (int i = 0; i < count; i++) {
                        writes.add(sender.writeAndFlush(packet(number(i), to)));
                    }
                })
                .sync();
        return writes;
    }

    private List<Undelivered> reports() {
        return atSender.others.stream()
                .filter(Undelivered.class::isInstance)
                .map(Undelivered.class::cast)
                .toList();
    }

    private Bootstrap bootstrap() {
        return loops.bootstrap(RdsDatagramChannel.class);
    }

    private DatagramChannel stalled(Events events) {
        return bind(bootstrap()
                .option(ChannelOption.AUTO_READ, false)
                .option(ChannelOption.SO_RCVBUF, LEAST_BUFFER_BYTES)
                .handler(events));
    }

    private RdsNode node() {
        return node(builder -> builder.linger(Duration.ZERO));
    }

    private RdsNode node(UnaryOperator<RdsNode.Builder> settings) {
        RdsNode node = settings.apply(RdsNode.builder()).build();
        nodes.add(node);
        return node;
    }

    private DatagramChannel open(RdsNode node, ChannelHandler handler) throws IOException {
        RdsSocket socket = node.bind(ANY_LOOPBACK_PORT);
        socket.setSendBufferSize(LEAST_BUFFER_BYTES);
        return open(socket, handler);
    }

    private DatagramChannel open(RdsSocket socket, ChannelHandler handler) {
        return (DatagramChannel) new Bootstrap()
                .group(loops.group())
                .channelFactory(() -> new RdsDatagramChannel(socket))
                .handler(handler)
                .register()
                .syncUninterruptibly()
                .channel();
    }
}
