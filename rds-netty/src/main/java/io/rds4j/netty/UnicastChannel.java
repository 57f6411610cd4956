package io.rds4j.netty;

import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.DatagramChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;

/** The multicast half of Netty's interface, all of which fails. */
interface UnicastChannel extends DatagramChannel {
    static UnsupportedOperationException noMulticast() {
        return new UnsupportedOperationException(
                "rds4j has no multicast: send to each peer, or keep a NioDatagramChannel for this traffic");
    }

    @Override
    default ChannelFuture joinGroup(InetAddress group) {
        return newFailedFuture(noMulticast());
    }

    @Override
    default ChannelFuture joinGroup(InetAddress group, ChannelPromise promise) {
        return promise.setFailure(noMulticast());
    }

    @Override
    default ChannelFuture joinGroup(InetSocketAddress group, NetworkInterface via) {
        return newFailedFuture(noMulticast());
    }

    @Override
    default ChannelFuture joinGroup(InetSocketAddress group, NetworkInterface via, ChannelPromise promise) {
        return promise.setFailure(noMulticast());
    }

    @Override
    default ChannelFuture joinGroup(InetAddress group, NetworkInterface via, InetAddress source) {
        return newFailedFuture(noMulticast());
    }

    @Override
    default ChannelFuture joinGroup(
            InetAddress group, NetworkInterface via, InetAddress source, ChannelPromise promise) {
        return promise.setFailure(noMulticast());
    }

    @Override
    default ChannelFuture leaveGroup(InetAddress group) {
        return newFailedFuture(noMulticast());
    }

    @Override
    default ChannelFuture leaveGroup(InetAddress group, ChannelPromise promise) {
        return promise.setFailure(noMulticast());
    }

    @Override
    default ChannelFuture leaveGroup(InetSocketAddress group, NetworkInterface via) {
        return newFailedFuture(noMulticast());
    }

    @Override
    default ChannelFuture leaveGroup(InetSocketAddress group, NetworkInterface via, ChannelPromise promise) {
        return promise.setFailure(noMulticast());
    }

    @Override
    default ChannelFuture leaveGroup(InetAddress group, NetworkInterface via, InetAddress source) {
        return newFailedFuture(noMulticast());
    }

    @Override
    default ChannelFuture leaveGroup(
            InetAddress group, NetworkInterface via, InetAddress source, ChannelPromise promise) {
        return promise.setFailure(noMulticast());
    }

    @Override
    default ChannelFuture block(InetAddress group, InetAddress source) {
        return newFailedFuture(noMulticast());
    }

    @Override
    default ChannelFuture block(InetAddress group, InetAddress source, ChannelPromise promise) {
        return promise.setFailure(noMulticast());
    }

    @Override
    default ChannelFuture block(InetAddress group, NetworkInterface via, InetAddress source) {
        return newFailedFuture(noMulticast());
    }

    @Override
    default ChannelFuture block(InetAddress group, NetworkInterface via, InetAddress source, ChannelPromise promise) {
        return promise.setFailure(noMulticast());
    }
}
