package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.queue.Peer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A connection at one moment.
 *
 * @param addresses the addresses that are reached over it
 * @param transport the present or last link's, by its name in the API; empty before the first
 * @param link null while the link is down
 * @param paused the addresses whose readers have paused us
 */
public record ConnectionStatus(
        Peer peer,
        InetAddress localIp,
        InetAddress remoteIp,
        List<InetSocketAddress> addresses,
        String transport,
        String transportReason,
        Link.@Nullable Usage link,
        long nextSendSequence,
        long nextReceiveSequence,
        int unacknowledgedMessages,
        long pendingBytes,
        List<InetSocketAddress> paused) {}
