package io.rds4j.netty;

import io.netty.channel.ChannelOption;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.DatagramChannelConfig;
import io.netty.channel.socket.DefaultDatagramChannelConfig;
import io.rds4j.RdsSocket;
import java.net.InetAddress;
import java.net.NetworkInterface;
import org.jspecify.annotations.Nullable;

/** A channel's options. Those for multicast that programs set as a matter of routine are remembered and do nothing. */
final class ChannelSettings extends DefaultDatagramChannelConfig {
    private final Runnable onAutoReadCleared;
    private volatile int timeToLive = 1;
    private volatile boolean loopbackModeDisabled;

    ChannelSettings(DatagramChannel channel, RdsSocket socket, Runnable onAutoReadCleared) {
        super(channel, socket);
        this.onAutoReadCleared = onAutoReadCleared;
    }

    @SuppressWarnings("deprecation") // Programs still set it.
    boolean isActiveOnRegistration() {
        return getOption(ChannelOption.DATAGRAM_CHANNEL_ACTIVE_ON_REGISTRATION);
    }

    @Override
    protected void autoReadCleared() {
        onAutoReadCleared.run();
    }

    @Override
    public int getTimeToLive() {
        return timeToLive;
    }

    @Override
    public DatagramChannelConfig setTimeToLive(int hops) {
        timeToLive = hops;
        return this;
    }

    @Override
    public boolean isLoopbackModeDisabled() {
        return loopbackModeDisabled;
    }

    @Override
    public DatagramChannelConfig setLoopbackModeDisabled(boolean disabled) {
        loopbackModeDisabled = disabled;
        return this;
    }

    @Override
    public @Nullable InetAddress getInterface() {
        return null;
    }

    @Override
    public DatagramChannelConfig setInterface(InetAddress address) {
        throw UnicastChannel.noMulticast();
    }

    @Override
    public @Nullable NetworkInterface getNetworkInterface() {
        return null;
    }

    @Override
    public DatagramChannelConfig setNetworkInterface(NetworkInterface networkInterface) {
        throw UnicastChannel.noMulticast();
    }
}
