package io.rds4j.netty;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.RecvByteBufAllocator;
import java.net.SocketAddress;

/** Leaves all but {@code write} to Netty, whose own is final and is the only place that sees a write's promise. */
abstract class ForwardingUnsafe implements Channel.Unsafe {
    private final Channel.Unsafe netty;

    ForwardingUnsafe(Channel.Unsafe netty) {
        this.netty = netty;
    }

    @Override
    @SuppressWarnings("deprecation") // The interface still returns it.
    public RecvByteBufAllocator.Handle recvBufAllocHandle() {
        return netty.recvBufAllocHandle();
    }

    @Override
    public SocketAddress localAddress() {
        return netty.localAddress();
    }

    @Override
    public SocketAddress remoteAddress() {
        return netty.remoteAddress();
    }

    @Override
    public void register(EventLoop loop, ChannelPromise promise) {
        netty.register(loop, promise);
    }

    @Override
    public void bind(SocketAddress local, ChannelPromise promise) {
        netty.bind(local, promise);
    }

    @Override
    public void connect(SocketAddress remote, SocketAddress local, ChannelPromise promise) {
        netty.connect(remote, local, promise);
    }

    @Override
    public void disconnect(ChannelPromise promise) {
        netty.disconnect(promise);
    }

    @Override
    public void close(ChannelPromise promise) {
        netty.close(promise);
    }

    @Override
    public void closeForcibly() {
        netty.closeForcibly();
    }

    @Override
    public void deregister(ChannelPromise promise) {
        netty.deregister(promise);
    }

    @Override
    public void beginRead() {
        netty.beginRead();
    }

    @Override
    public void flush() {
        netty.flush();
    }

    @Override
    public ChannelPromise voidPromise() {
        return netty.voidPromise();
    }

    @Override
    public ChannelOutboundBuffer outboundBuffer() {
        return netty.outboundBuffer();
    }
}
