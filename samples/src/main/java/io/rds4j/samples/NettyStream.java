package io.rds4j.samples;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.DatagramPacket;
import io.rds4j.Undelivered;
import io.rds4j.netty.RdsDatagramChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One Netty channel writes to another as fast as its water marks allow. UDP would lose much of it. */
public final class NettyStream {
    private static final int DATAGRAMS = 100_000;

    private NettyStream() {}

    public static void main(String[] args) throws Exception {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, NioIoHandler.newFactory());
        try {
            Bootstrap bootstrap =
                    new Bootstrap().group(group).channel(RdsDatagramChannel.class); // Was NioDatagramChannel.class.
            CompletableFuture<Integer> received = new CompletableFuture<>();
            Channel server = bootstrap
                    .clone()
                    .handler(new Reader(received))
                    .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                    .sync()
                    .channel();
            bootstrap
                    .handler(new Writer(received))
                    .connect(server.localAddress())
                    .sync();

            System.out.println("PASS: " + received.get(1, TimeUnit.MINUTES) + " datagrams came in order");
        } finally {
            group.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
        }
    }

    private static final class Writer extends ChannelInboundHandlerAdapter {
        private final CompletableFuture<Integer> received;
        private int written;

        Writer(CompletableFuture<Integer> received) {
            this.received = received;
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            channelWritabilityChanged(context);
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            if (context.channel().isWritable()) {
                while (context.channel().isWritable() && written < DATAGRAMS) {
                    var unused = context.write(context.alloc().buffer().writeInt(written++), context.voidPromise());
                }
                context.flush();
            }
        }

        /** The one thing that UDP cannot tell you. */
        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (event instanceof Undelivered report) {
                received.completeExceptionally(new IOException("A datagram was given up: " + report.detail()));
            } else {
                context.fireUserEventTriggered(event);
            }
        }
    }

    private static final class Reader extends SimpleChannelInboundHandler<DatagramPacket> {
        private final CompletableFuture<Integer> received;
        private int count;

        Reader(CompletableFuture<Integer> received) {
            this.received = received;
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, DatagramPacket packet) {
            int number = packet.content().readInt();
            if (number != count++) {
                received.completeExceptionally(new IOException("Datagram " + number + " is out of order"));
            } else if (count == DATAGRAMS) {
                received.complete(count);
            }
        }
    }
}
