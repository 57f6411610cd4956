package io.rds4j.transport.internal.observe;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.UUID;

/**
 * A connection to another node. Without a link its credits and slots are zero.
 *
 * @param destinations the addresses that are reached over it
 * @param pausedDestinations those whose readers have paused us
 * @param transport the present or last link's, by its name in the API; {@code AUTO} before the first
 */
public record ConnectionSnapshot(
        UUID peerNode,
        InetAddress localIp,
        InetAddress remoteIp,
        List<InetSocketAddress> destinations,
        List<InetSocketAddress> pausedDestinations,
        boolean up,
        String transport,
        String transportReason,
        int sendCredits,
        int slotsInUse,
        int slots,
        long nextSendSequence,
        long nextReceiveSequence,
        long pendingBytes,
        List<Unacknowledged> unacknowledged) {

    /**
     * What one flow has transmitted on the connection, and would send again after a broken link.
     *
     * @param firstSequence the number of its oldest message
     */
    public record Unacknowledged(
            InetSocketAddress from, InetSocketAddress to, long firstSequence, int messages, int datagrams, long bytes) {
        Unacknowledged followedBy(Unacknowledged later) {
            return new Unacknowledged(
                    from,
                    to,
                    firstSequence,
                    messages + later.messages,
                    datagrams + later.datagrams,
                    bytes + later.bytes);
        }
    }
}
