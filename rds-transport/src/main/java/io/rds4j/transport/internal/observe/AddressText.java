package io.rds4j.transport.internal.observe;

import java.net.Inet6Address;
import java.net.InetSocketAddress;

/** Addresses as tables, beans and labels show them. No name server is asked. */
public final class AddressText {
    private AddressText() {}

    /** As {@code 10.0.0.1:4000}, {@code [0:0:0:0:0:0:0:1]:4000} or {@code db1:4000}. */
    public static String of(InetSocketAddress address) {
        String host = hostOf(address);
        return (address.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    static String hostOf(InetSocketAddress address) {
        return address.isUnresolved()
                ? address.getHostString()
                : address.getAddress().getHostAddress();
    }
}
