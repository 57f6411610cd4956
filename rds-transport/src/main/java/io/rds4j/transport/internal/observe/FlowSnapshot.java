package io.rds4j.transport.internal.observe;

import io.rds4j.transport.internal.queue.Failure;
import java.net.InetSocketAddress;
import java.util.Map;

/**
 * What one socket has outstanding to one address.
 *
 * @param backlogAgeNanos zero without a backlog
 * @param roundTripNanos zero until one has been measured
 * @param undelivered the datagrams given up since the flow was made, for the causes that there have been
 * @param holdUp why the backlog has not gone yet, in words
 */
public record FlowSnapshot(
        InetSocketAddress destination,
        long pendingBytes,
        long backlogAgeNanos,
        boolean paused,
        Wait waitsFor,
        long roundTripNanos,
        Map<Failure.Cause, Long> undelivered,
        String holdUp) {

    /** What a flow lacks in order to go on. */
    public enum Wait {
        NOTHING,
        /** Room in the receiving socket. */
        ROOM,
        /** A link, or its turn on one. */
        LINK,
        /** A share of this node's buffers. */
        BUFFERS
    }
}
