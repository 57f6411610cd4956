package io.rds4j.benchmarks.contender;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/**
 * Netty on TCP, with a length prefix and a connection per route. The measuring thread is the one event loop, so that no message
 * changes threads unless the row asks for several.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Void promises report to exceptionCaught.
final class NettyEndpoint implements Endpoint {
    private final NettyLoop loop;
    private final boolean epoll;
    private final List<Channel> channels = new ArrayList<>();
    private final Shape shape;
    private final boolean sender;
    private final @Nullable SSLContext tls;
    private final byte[] inbox;
    private final Channel listener;
    private Sink sink = (payload, length) -> {};

    NettyEndpoint(Shape shape, boolean sender, boolean epoll) throws IOException, GeneralSecurityException {
        this.shape = shape;
        this.sender = sender;
        this.epoll = epoll;
        loop = new NettyLoop(
                epoll ? EpollIoHandler.newFactory() : NioIoHandler.newFactory(), shape.has(Shape.Trait.BUSY_POLL));
        tls = shape.has(Shape.Trait.MUTUAL_TLS) ? TlsStores.context() : null;
        inbox = new byte[shape.bytes()];
        var bound = new ServerBootstrap()
                .group(loop.events)
                .channel(epoll ? EpollServerSocketChannel.class : NioServerSocketChannel.class)
                .childHandler(new Initializer())
                .bind(LOOPBACK, 0);
        loop.await(bound);
        listener = bound.channel();
    }

    @Override
    public String address() {
        return Integer.toString(((InetSocketAddress) listener.localAddress()).getPort());
    }

    @Override
    public void connect(String peerAddress) {
        var dialler = new Bootstrap()
                .group(loop.events)
                .channel(epoll ? EpollSocketChannel.class : NioSocketChannel.class)
                .handler(new Initializer());
        while (channels.size() < shape.routes()) {
            if (sender) {
                loop.await(dialler.connect(LOOPBACK, Integer.parseInt(peerAddress)));
            } else {
                loop.turn(NettyLoop.MOMENT_NANOS);
            }
        }
        if (tls != null) {
            channels.forEach(channel ->
                    loop.await(channel.pipeline().get(SslHandler.class).handshakeFuture()));
        }
    }

    @Override
    public Outlet outlet(int route, byte[] payload) {
        Channel channel = channels.get(route);
        return () -> {
            ByteBuf frame = channel.alloc().directBuffer(Integer.BYTES + payload.length);
            channel.write(frame.writeInt(payload.length).writeBytes(payload), channel.voidPromise());
            if (!channel.isWritable()) {
                drain(channel);
            }
        };
    }

    private void drain(Channel channel) {
        channel.flush();
        while (!channel.isWritable()) {
            if (loop.events.inEventLoop()) {
                loop.turn(NettyLoop.UNTIL_READY);
            } else {
                LockSupport.parkNanos(1);
            }
        }
    }

    @Override
    public void flush() {
        for (int i = 0; i < channels.size(); i++) {
            channels.get(i).flush();
        }
    }

    @Override
    public void receive(int route, Sink sink) {
        this.sink = sink;
        loop.turn(NettyLoop.UNTIL_READY);
    }

    @Override
    public void serveUntil(CompletableFuture<?> done) {
        while (!done.isDone()) {
            loop.turn(NettyLoop.MOMENT_NANOS);
            if (!channels.get(0).isWritable()) {
                flush(); // A thread that has finished may have left what keeps the others waiting.
            }
        }
        loop.events.runNow();
        done.join();
    }

    private final class Initializer extends ChannelInitializer<SocketChannel> {
        @Override
        protected void initChannel(SocketChannel channel) {
            channel.config()
                    .setTcpNoDelay(true)
                    .setWriteBufferWaterMark(NettyLoop.WATER_MARK)
                    .setRecvByteBufAllocator(new AdaptiveRecvByteBufAllocator(2048, 2048, NettyLoop.WATER_MARK.high()));
            if (tls != null) {
                SSLEngine engine = tls.createSSLEngine();
                engine.setUseClientMode(sender);
                engine.setNeedClientAuth(true);
                engine.setEnabledProtocols(new String[] {"TLSv1.3"});
                channel.pipeline().addLast(new SslHandler(engine));
            }
            channel.pipeline().addLast(new Decoder());
            channels.add(channel);
        }
    }

    private final class Decoder extends ByteToMessageDecoder {
        @Override
        protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> unused) {
            while (in.readableBytes() >= Integer.BYTES
                    && in.readableBytes() - Integer.BYTES >= in.getInt(in.readerIndex())) {
                int length = in.readInt();
                in.readBytes(inbox, 0, length);
                sink.accept(inbox, length);
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            loop.fail(cause);
        }
    }
}
