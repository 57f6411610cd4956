package io.rds4j.benchmarks.contender;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.util.collection.IntObjectHashMap;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Calls as one would write them by hand on Netty: | length (4) | id (4) | bytes |, one flush per read, no timeouts. */
@SuppressWarnings("FutureReturnValueIgnored") // Void promises report to exceptionCaught.
final class NettyCalls implements CallEndpoint {
    private static final int HEADER_BYTES = 2 * Integer.BYTES;

    private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());

    @Override
    public int serve() {
        Channel listener = new ServerBootstrap()
                .group(loop)
                .channel(EpollServerSocketChannel.class)
                .childHandler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline().addLast(new Server());
                    }
                })
                .bind(Endpoint.LOOPBACK, 0)
                .syncUninterruptibly()
                .channel();
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    @Override
    public Client connect(int port) {
        var caller = new Caller();
        Channel channel = new Bootstrap()
                .group(loop)
                .channel(EpollSocketChannel.class)
                .handler(caller)
                .connect(Endpoint.LOOPBACK, port)
                .syncUninterruptibly()
                .channel();
        return request -> {
            var answer = new CompletableFuture<ByteBuffer>();
            if (channel.eventLoop().inEventLoop()) {
                caller.write(channel, request, answer); // From an answer's callback, so a flush will follow.
            } else {
                channel.eventLoop().execute(() -> {
                    caller.write(channel, request, answer);
                    channel.flush();
                });
            }
            return answer;
        };
    }

    private abstract static class Frames extends ByteToMessageDecoder {
        abstract void onFrame(ChannelHandlerContext context, int id, ByteBuf in, int length);

        @Override
        protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> unused) {
            while (in.readableBytes() >= HEADER_BYTES
                    && in.readableBytes() - HEADER_BYTES >= in.getInt(in.readerIndex())) {
                int length = in.readInt();
                onFrame(context, in.readInt(), in, length);
            }
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext context) throws Exception {
            context.flush();
            super.channelReadComplete(context);
        }

        static ByteBuf frame(Channel channel, int id, int length) {
            return channel.alloc()
                    .directBuffer(HEADER_BYTES + length)
                    .writeInt(length)
                    .writeInt(id);
        }
    }

    private static final class Server extends Frames {
        @Override
        void onFrame(ChannelHandlerContext context, int id, ByteBuf in, int length) {
            context.write(frame(context.channel(), id, length).writeBytes(in, length), context.voidPromise());
        }
    }

    private static final class Caller extends Frames {
        private final IntObjectHashMap<CompletableFuture<ByteBuffer>> outstanding = new IntObjectHashMap<>();
        private int lastId;

        void write(Channel channel, byte[] request, CompletableFuture<ByteBuffer> answer) {
            // Consecutive keys would form one long run in this map, which each removal walks.
            int id = ++lastId * 0x9E3779B9;
            outstanding.put(id, answer);
            channel.write(frame(channel, id, request.length).writeBytes(request), channel.voidPromise());
        }

        @Override
        void onFrame(ChannelHandlerContext context, int id, ByteBuf in, int length) {
            var bytes = new byte[length];
            in.readBytes(bytes);
            outstanding.remove(id).complete(ByteBuffer.wrap(bytes));
        }
    }
}
