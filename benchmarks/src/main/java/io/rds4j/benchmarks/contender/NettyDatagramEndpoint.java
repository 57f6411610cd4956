package io.rds4j.benchmarks.contender;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.rds4j.netty.RdsDatagramChannel;
import java.net.InetSocketAddress;

/** One Netty program on either datagram channel: they differ in the one line that a user would change. */
@SuppressWarnings("FutureReturnValueIgnored") // Void promises report to exceptionCaught.
final class NettyDatagramEndpoint implements Endpoint {
    private static final int BUFFER_BYTES = 4 << 20;

    private final NettyLoop loop = new NettyLoop(NioIoHandler.newFactory(), false);
    private final boolean udp;
    private final byte[] inbox;
    private final Channel channel;
    private int peerPort;
    private int unflushedBytes;
    private Sink sink = (payload, length) -> {};

    NettyDatagramEndpoint(Shape shape, boolean udp) {
        this.udp = udp;
        inbox = new byte[shape.bytes()];
        var bound = new Bootstrap()
                .group(loop.events)
                .channel(udp ? NioDatagramChannel.class : RdsDatagramChannel.class)
                .option(ChannelOption.SO_SNDBUF, BUFFER_BYTES)
                .option(ChannelOption.SO_RCVBUF, BUFFER_BYTES)
                .option(ChannelOption.WRITE_BUFFER_WATER_MARK, NettyLoop.WATER_MARK)
                .handler(new Reader())
                .bind(LOOPBACK, 0);
        loop.await(bound);
        channel = bound.channel();
    }

    @Override
    public String address() {
        return Integer.toString(((InetSocketAddress) channel.localAddress()).getPort());
    }

    @Override
    public void connect(String peerAddress) {
        peerPort = Integer.parseInt(peerAddress);
    }

    @Override
    public Outlet outlet(int route, byte[] payload) {
        var peer = new InetSocketAddress(LOOPBACK, peerPort);
        return () -> {
            ByteBuf content = channel.alloc().directBuffer(payload.length).writeBytes(payload);
            channel.write(new DatagramPacket(content, peer), channel.voidPromise());
            unflushedBytes += payload.length;
            if (unflushedBytes >= NettyLoop.WATER_MARK.high() || !channel.isWritable()) {
                flush();
                while (!channel.isWritable()) {
                    loop.turn(NettyLoop.UNTIL_READY);
                }
            }
        };
    }

    @Override
    public void flush() {
        unflushedBytes = 0;
        channel.flush();
    }

    @Override
    public void receive(int route, Sink sink) {
        this.sink = sink;
        loop.turn(NettyLoop.UNTIL_READY);
    }

    @Override
    public boolean mayLose() {
        return udp;
    }

    private final class Reader extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            ByteBuf content = ((DatagramPacket) message).content();
            int length = content.readableBytes();
            content.readBytes(inbox, 0, length).release();
            sink.accept(inbox, length);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            loop.fail(cause);
        }
    }
}
