package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.queue.Target;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Checks the addresses that users pass, with the JDK's choice of exception. */
public final class Addresses {
    private static final byte[] BROADCAST = {-1, -1, -1, -1};

    private Addresses() {}

    /** A resolved IP socket address. */
    public static InetSocketAddress resolved(@Nullable SocketAddress address) throws SocketException {
        if (!(address instanceof InetSocketAddress inet)) {
            throw new IllegalArgumentException("The address is " + address + ": pass an InetSocketAddress");
        }
        if (inet.isUnresolved()) {
            throw new SocketException("Unresolved address " + inet + ": check the host name");
        }
        return inet;
    }

    /** An address that can be bound. */
    public static InetSocketAddress local(SocketAddress address) throws SocketException {
        return unicast(resolved(address));
    }

    /** An address or host name that a socket at {@code from} can send to. As with UDP, the wildcard stands for this host. */
    public static InetSocketAddress destination(SocketAddress address, InetAddress from) throws SocketException {
        InetSocketAddress to =
                address instanceof InetSocketAddress name && name.isUnresolved() ? name : unicast(resolved(address));
        if (to.getPort() == 0) {
            throw new SocketException("Cannot send to port 0 of " + to.getHostString() + ": name the peer's port");
        } else if (to.isUnresolved()) {
            return to;
        }
        if (to.getAddress().isAnyLocalAddress()) {
            return new InetSocketAddress(
                    from.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : from, to.getPort());
        }
        if (!from.isAnyLocalAddress() && from instanceof Inet4Address != to.getAddress() instanceof Inet4Address) {
            throw new SocketException("A socket bound to " + from + " cannot send to " + to
                    + ": bind an address of the same IP version, or the wildcard");
        }
        return to;
    }

    /** Like {@link #destination}, which may also be a datagram's sender. */
    static Target target(SocketAddress address, InetAddress from) throws SocketException {
        return address instanceof Target sender ? sender : new Target(destination(address, from));
    }

    /** The error for a multicast or broadcast address. */
    public static SocketException notUnicast(SocketAddress address) {
        return new SocketException("rds4j has no multicast or broadcast, so it cannot use " + address
                + ": send to each peer, or keep a MulticastSocket for this traffic");
    }

    private static InetSocketAddress unicast(InetSocketAddress address) throws SocketException {
        if (address.getAddress().isMulticastAddress()
                || Arrays.equals(address.getAddress().getAddress(), BROADCAST)) {
            throw notUnicast(address);
        }
        return address;
    }
}
