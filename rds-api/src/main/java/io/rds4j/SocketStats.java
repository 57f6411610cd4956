package io.rds4j;

import java.net.InetSocketAddress;

/** A socket at one moment. */
public interface SocketStats {
    /** Where it is bound. */
    InetSocketAddress address();

    /** Memory that its unread datagrams take. */
    long queuedBytes();

    /** The sum of {@link RdsSocket#pendingBytes} over its destinations. */
    long pendingBytes();

    /** Whether it has paused its senders, because it is not being read fast enough. */
    boolean isCongested();
}
