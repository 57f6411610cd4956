package io.rds4j.transport.internal.dialect.linux;

import java.net.InetAddress;
import java.util.Arrays;

/** All that names a connection in Linux's dialects. */
record Ends(InetAddress local, InetAddress remote) {
    boolean isLocalSmaller() {
        return Arrays.compareUnsigned(local.getAddress(), remote.getAddress()) < 0;
    }

    boolean isLoop() {
        return local.equals(remote);
    }
}
