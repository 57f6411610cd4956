package io.rds4j.transport.internal.sim;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;

/**
 * A host that nodes run on, and whose ports they share.
 *
 * @param ips the first is the one that it dials from, unless told otherwise
 * @param behindNat whether others see it as {@link #NAT_IP}, and cannot dial it
 */
record Machine(List<InetAddress> ips, boolean behindNat) {
    static final InetAddress ANY_IP = ip(0, 0, 0, 0);
    static final InetAddress NAT_IP = ip(203, 0, 113, 1);

    static Machine reachable(int number) {
        return new Machine(List.of(ip(10, number >> 8, 0, number), ip(10, number >> 8, 1, number)), false);
    }

    static Machine behindNat(int number) {
        return new Machine(List.of(ip(192, 168, 0, number)), true);
    }

    private static InetAddress ip(int a, int b, int c, int d) {
        try {
            return InetAddress.getByAddress(new byte[] {(byte) a, (byte) b, (byte) c, (byte) d});
        } catch (UnknownHostException e) {
            throw new AssertionError(e);
        }
    }
}
