package io.rds4j.internal;

import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.DatagramSocketImpl;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;

/**
 * What {@link DatagramSocket}'s constructor is given so that it opens no UDP socket. Nothing calls it, since our socket
 * overrides every method: the JDK's wrapper around an impl would hold a monitor while it waits.
 */
public final class InertSocketImpl extends DatagramSocketImpl {
    @Override
    protected void create() {
        throw unreachable();
    }

    @Override
    protected void bind(int port, InetAddress address) {
        throw unreachable();
    }

    @Override
    protected void send(DatagramPacket packet) {
        throw unreachable();
    }

    @Override
    protected int peek(InetAddress address) {
        throw unreachable();
    }

    @Override
    protected int peekData(DatagramPacket packet) {
        throw unreachable();
    }

    @Override
    protected void receive(DatagramPacket packet) {
        throw unreachable();
    }

    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected void setTTL(byte ttl) {
        throw unreachable();
    }

    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected byte getTTL() {
        throw unreachable();
    }

    @Override
    protected void setTimeToLive(int ttl) {
        throw unreachable();
    }

    @Override
    protected int getTimeToLive() {
        throw unreachable();
    }

    @Override
    protected void join(InetAddress group) {
        throw unreachable();
    }

    @Override
    protected void leave(InetAddress group) {
        throw unreachable();
    }

    @Override
    protected void joinGroup(SocketAddress group, NetworkInterface networkInterface) {
        throw unreachable();
    }

    @Override
    protected void leaveGroup(SocketAddress group, NetworkInterface networkInterface) {
        throw unreachable();
    }

    @Override
    protected void close() {
        throw unreachable();
    }

    @Override
    public void setOption(int id, Object value) {
        throw unreachable();
    }

    @Override
    public Object getOption(int id) {
        throw unreachable();
    }

    private static UnsupportedOperationException unreachable() {
        return new UnsupportedOperationException(
                "This JDK has a DatagramSocket method that rds4j lacks: upgrade rds4j");
    }
}
