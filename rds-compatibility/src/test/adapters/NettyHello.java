import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.DatagramPacket;
import io.rds4j.netty.RdsDatagramChannel;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A channel sends itself one word, and prints what arrives. It uses only what Netty 4.1 and 4.2 both have. */
public class NettyHello {
    public static void main(String[] args) throws Exception {
        var group = new NioEventLoopGroup(1);
        var arrived = new CompletableFuture<String>();
        try {
            Channel channel = new Bootstrap()
                    .group(group)
                    .channel(RdsDatagramChannel.class)
                    .handler(new SimpleChannelInboundHandler<DatagramPacket>() {
                        @Override
                        protected void channelRead0(ChannelHandlerContext context, DatagramPacket packet) {
                            arrived.complete(packet.content().toString(StandardCharsets.UTF_8));
                        }
                    })
                    .bind("127.0.0.1", 0)
                    .sync()
                    .channel();
            channel.writeAndFlush(new DatagramPacket(
                    Unpooled.copiedBuffer("PASS", StandardCharsets.UTF_8), (InetSocketAddress) channel.localAddress()));
            System.out.println(arrived.get(1, TimeUnit.MINUTES));
        } finally {
            group.shutdownGracefully(0, 1, TimeUnit.MINUTES);
        }
    }
}
