package io.rds4j.netty;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.DatagramPacket;
import io.rds4j.fixtures.Await;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Records what reaches the end of a pipeline. */
final class Events extends ChannelInboundHandlerAdapter {
    /** A datagram is recorded as its text. */
    final BlockingQueue<Object> reads = new LinkedBlockingQueue<>();

    /** Changes of state as words, and user events and exceptions as they are. */
    final BlockingQueue<Object> others = new LinkedBlockingQueue<>();

    static Object next(BlockingQueue<Object> queue) throws InterruptedException {
        Object event = queue.poll(Await.DEADLINE.toMillis(), MILLISECONDS);
        assertThat(event).as("the next event").isNotNull();
        return event;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof DatagramPacket packet) {
            String text = packet.content().toString(UTF_8);
            packet.release();
            reads.add(text);
        } else {
            reads.add(message);
        }
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        others.add("active");
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        others.add("inactive");
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        others.add(context.channel().isWritable() ? "writable" : "unwritable");
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        others.add(event);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        others.add(cause);
    }
}
