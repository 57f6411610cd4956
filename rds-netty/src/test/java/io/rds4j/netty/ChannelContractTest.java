package io.rds4j.netty;

import static io.rds4j.netty.Events.next;
import static io.rds4j.netty.Loops.ANY_LOOPBACK_PORT;
import static io.rds4j.netty.Loops.bind;
import static io.rds4j.netty.Loops.packet;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultAddressedEnvelope;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.handler.codec.DatagramPacketDecoder;
import io.netty.handler.codec.DatagramPacketEncoder;
import io.netty.handler.codec.string.StringDecoder;
import io.netty.handler.codec.string.StringEncoder;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetConnectedException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The same calls give the same results on Netty's channel and on ours. */
@ParameterizedClass
@ValueSource(classes = {NioDatagramChannel.class, RdsDatagramChannel.class})
class ChannelContractTest {
    @RegisterExtension
    final Loops loops = new Loops();

    @Parameter
    Class<? extends DatagramChannel> type;

    private final Events atClient = new Events();
    private final Events atServer = new Events();
    private DatagramChannel client;
    private DatagramChannel server;
    private InetSocketAddress to;

    @BeforeEach
    void bindBoth() throws Exception {
        client = bind(bootstrap().handler(atClient));
        server = bind(bootstrap().handler(atServer));
        to = server.localAddress();
        assertThat(next(atClient.others)).isEqualTo("active");
        assertThat(next(atServer.others)).isEqualTo("active");
    }

    @Test
    void codecsWork() throws Exception {
        client.pipeline().addFirst(new DatagramPacketEncoder<>(new StringEncoder(UTF_8)));
        server.pipeline().addFirst(new DatagramPacketDecoder(new StringDecoder(UTF_8)));

        client.writeAndFlush(new DefaultAddressedEnvelope<>("grüß", to)).sync();

        assertThat(next(atServer.reads)).isEqualTo("grüß");
    }

    @Test
    void everyKindOfBufferIsSentFromItsReaderIndexAndReleased() throws Exception {
        ByteBufAllocator allocator = client.alloc();
        byte[] text = "-whole".getBytes(UTF_8);
        for (ByteBuf content : List.of(
                allocator.heapBuffer().writeBytes(text),
                allocator.directBuffer().writeBytes(text),
                allocator.directBuffer().writeBytes(text).asReadOnly(),
                allocator.directBuffer().writeZero(3).writeBytes(text).slice(3, text.length),
                allocator
                        .compositeBuffer()
                        .addComponent(true, allocator.directBuffer().writeBytes(text, 0, 3))
                        .addComponent(true, allocator.heapBuffer().writeBytes(text, 3, 3)))) {
            client.writeAndFlush(new DatagramPacket(content.skipBytes(1), to)).sync();

            assertThat(next(atServer.reads)).isEqualTo("whole");
        }
    }

    @Test
    void withoutAutoReadEachReadBringsOneDatagram() throws Exception {
        onLoop(() -> server.config().setAutoRead(false));
        for (String text : new String[] {"a", "b", "c", "d"}) {
            client.writeAndFlush(packet(text, to)).sync();
        }
        assertThat(atServer.reads.poll(50, MILLISECONDS)).isNull();

        server.read();
        assertThat(next(atServer.reads)).isEqualTo("a");
        assertThat(atServer.reads.poll(50, MILLISECONDS)).isNull();
        server.read();
        assertThat(next(atServer.reads)).isEqualTo("b");

        server.config().setAutoRead(true);
        assertThat(next(atServer.reads)).isEqualTo("c");
        assertThat(next(atServer.reads)).isEqualTo("d");
    }

    @Test
    void nothingLeavesBeforeAFlushAndTheWaterMarksCountIt() throws Exception {
        client.config().setWriteBufferWaterMark(new WriteBufferWaterMark(500, 1000));

        onLoop(() -> {
            var first = client.write(packet("a".repeat(600), to));
            assertThat(client.bytesBeforeUnwritable()).isEqualTo(1001 - 600 - 96);
            var second = client.write(packet("b".repeat(600), to));
            assertThat(atClient.others).containsExactly("unwritable");
            assertThat(first.isDone()).isFalse();

            client.flush();
            assertThat(atClient.others).containsExactly("unwritable", "writable");
            assertThat(second.isSuccess()).isTrue();
        });

        assertThat(next(atServer.reads)).isEqualTo("a".repeat(600));
    }

    @Test
    void aFlushBeyondTheMostMessagesPerWriteIsFinishedLater() throws Exception {
        client.config().setOption(ChannelOption.MAX_MESSAGES_PER_WRITE, 1);

        onLoop(() -> {
            var first = client.write(packet("a", to));
            var second = client.writeAndFlush(packet("b", to));
            assertThat(first.isSuccess()).isTrue();
            assertThat(second.isDone()).isFalse();
        });

        assertThat(next(atServer.reads)).isEqualTo("a");
        assertThat(next(atServer.reads)).isEqualTo("b");
    }

    @Test
    void aCancelledWriteIsNotSent() throws Exception {
        onLoop(() ->
                assertThat(client.write(packet("cancelled", to)).cancel(false)).isTrue());

        client.writeAndFlush(packet("kept", to)).sync();

        assertThat(next(atServer.reads)).isEqualTo("kept");
    }

    @Test
    void aWriteThatFailsIsReleasedAndHarmsNoOther() throws Exception {
        ByteBuf withoutAddress = Unpooled.copiedBuffer("lost", UTF_8);

        ChannelFuture wrongType = client.write("text");
        ChannelFuture notConnected = client.write(withoutAddress);
        client.writeAndFlush(packet("kept", to)).sync();

        assertThat(wrongType.cause()).isInstanceOf(UnsupportedOperationException.class);
        assertThat(notConnected.cause()).isInstanceOf(NotYetConnectedException.class);
        assertThat(withoutAddress.refCnt()).isZero();
        assertThat(next(atServer.reads)).isEqualTo("kept");
    }

    @Test
    void theFailureOfAVoidPromiseReachesThePipeline() throws Exception {
        var unused = client.writeAndFlush(Unpooled.copiedBuffer("lost", UTF_8), client.voidPromise());

        assertThat(next(atClient.others)).isInstanceOf(NotYetConnectedException.class);
    }

    @Test
    void anUnboundChannelCannotWrite() throws Exception {
        var unbound = bootstrap().handler(new Events()).register().sync().channel();

        assertThat(unbound.isActive()).isFalse();
        assertThat(failureOf(unbound.writeAndFlush(packet("a", to)))).isInstanceOf(NotYetConnectedException.class);
    }

    @Test
    void aConnectedChannelTalksOnlyToItsPeerUntilItDisconnects() throws Exception {
        DatagramChannel stranger = bind(bootstrap().handler(new Events()));
        client.connect(to).sync();

        assertThat(failureOf(client.writeAndFlush(packet("a", stranger.localAddress()))))
                .isInstanceOf(AlreadyConnectedException.class);
        client.writeAndFlush(Unpooled.copiedBuffer("b", UTF_8)).sync();
        assertThat(next(atServer.reads)).isEqualTo("b");
        assertThat(client.remoteAddress()).isEqualTo(to);

        client.disconnect().sync();
        stranger.writeAndFlush(packet("c", client.localAddress())).sync();
        assertThat(next(atClient.reads)).isEqualTo("c");
        assertThat(client.isActive()).isTrue();
        assertThat(atClient.others).isEmpty();
    }

    @Test
    void connectingBindsAndActivates() throws Exception {
        Events events = new Events();

        var connected = bootstrap().handler(events).connect(to).sync().channel();
        int port = ((InetSocketAddress) connected.localAddress()).getPort();
        server.writeAndFlush(packet("a", new InetSocketAddress(to.getAddress(), port)))
                .sync();

        assertThat(next(events.others)).isEqualTo("active");
        assertThat(next(events.reads)).isEqualTo("a");
    }

    @Test
    void aSecondConnectFailsAndCloses() throws Exception {
        client.connect(to).sync();

        assertThat(failureOf(client.connect(to))).isInstanceOf(AlreadyConnectedException.class);
        assertThat(client.isOpen()).isFalse();
    }

    @Test
    void anAddressIsBoundOnceAndIsFreeAfterTheClose() throws Exception {
        assertThat(failureOf(client.bind(ANY_LOOPBACK_PORT))).isInstanceOf(AlreadyBoundException.class);
        assertThat(failureOf(bootstrap().handler(new Events()).bind(to))).isInstanceOf(BindException.class);

        server.close().sync();
        assertThat(next(atServer.others)).isEqualTo("inactive");
        server.eventLoop().schedule(() -> {}, 0, SECONDS).sync(); // The JDK frees the port in the next select.

        assertThat(failureOf(bootstrap().handler(new Events()).bind(to))).isNull();
    }

    @Test
    void closingSendsWhatWasFlushedAndFailsTheRest() throws Exception {
        ChannelFuture flushed = client.writeAndFlush(packet("flushed", to));
        ChannelFuture unflushed = client.write(packet("unflushed", to));

        client.close().sync();

        assertThat(failureOf(flushed)).isNull();
        assertThat(failureOf(unflushed)).isInstanceOf(ClosedChannelException.class);
        assertThat(failureOf(client.writeAndFlush(packet("late", to)))).isInstanceOf(ClosedChannelException.class);
        assertThat(next(atServer.reads)).isEqualTo("flushed");
        assertThat(next(atClient.others)).isEqualTo("inactive");
    }

    @Test
    void shuttingTheGroupDownClosesItsChannels() throws Exception {
        loops.group().shutdownGracefully(0, 60, SECONDS).sync();

        assertThat(client.closeFuture().isDone()).isTrue();
        assertThat(atClient.others).containsExactly("inactive");
    }

    @Test
    void aChannelCanMoveToAnotherLoop() throws Exception {
        EventLoopGroup other = Loops.newGroup();
        try {
            server.deregister().sync();
            client.writeAndFlush(packet("meanwhile", to)).sync();
            other.register(server).sync();

            assertThat(next(atServer.reads)).isEqualTo("meanwhile");
        } finally {
            other.shutdownGracefully(0, 60, SECONDS).sync();
        }
        assertThat(server.isOpen()).isFalse();
    }

    @Test
    void theUsualOptionsCanBeSetAndListed() {
        client.config().setReuseAddress(true).setTimeToLive(3).setReceiveBufferSize(100_000);

        assertThat(client.config().getOptions())
                .containsEntry(ChannelOption.SO_REUSEADDR, true)
                .containsEntry(ChannelOption.SO_BROADCAST, false)
                .containsEntry(ChannelOption.IP_MULTICAST_TTL, 3)
                .containsEntry(ChannelOption.SO_RCVBUF, 100_000);
    }

    private Bootstrap bootstrap() {
        return loops.bootstrap(type);
    }

    private void onLoop(Runnable steps) throws InterruptedException {
        loops.group().submit(steps).sync();
    }

    private static Throwable failureOf(ChannelFuture future) throws InterruptedException {
        return future.await().cause();
    }
}
