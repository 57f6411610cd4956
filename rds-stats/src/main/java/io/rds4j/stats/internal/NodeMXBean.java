package io.rds4j.stats.internal;

import java.util.List;
import java.util.Map;

/**
 * A node as JMX sees it. The attribute names are public API, though this type is not. It is in this module because JMX
 * can call only what is exported to everyone.
 */
public interface NodeMXBean {
    Map<String, Long> getCounters();

    long getSendBufferBytes();

    long getReceiveBufferBytes();

    List<SocketRow> getSockets();

    List<ConnectionRow> getConnections();

    /** The API's {@code SocketStats} in open types. JMX names each item after its component. */
    record SocketRow(String address, long queuedBytes, long pendingBytes, boolean congested) {}

    /** The API's {@code ConnectionStats} in open types. */
    record ConnectionRow(
            String peerNode,
            String localAddress,
            String remoteAddress,
            List<String> destinations,
            List<String> pausedDestinations,
            boolean up,
            String transport,
            String transportReason,
            int sendCredits,
            int sendRingUsed,
            long pendingBytes) {}
}
