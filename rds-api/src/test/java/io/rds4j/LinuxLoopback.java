package io.rds4j;

import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.concurrent.ThreadLocalRandom;

/** Rising loopback addresses, in a subnet of their own: the port is fixed, so tests that run at once need them. */
final class LinuxLoopback {
    private final byte[] last = {127, randomByte(), randomByte(), 1};

    InetAddress next() {
        last[3]++;
        try {
            return InetAddress.getByAddress(last);
        } catch (UnknownHostException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte randomByte() {
        return (byte) ThreadLocalRandom.current().nextInt(1, 255);
    }
}
