package io.rds4j.transport.internal.fabric.verbs;

import java.net.InetAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;

/** The latest peers to which RDMA connected but carried no data, as when a RoCE path's MTU is too small. Thread-safe. */
final class FailedPaths {
    static final Duration PAUSE = Duration.ofMinutes(5);
    static final int MAX_PEERS = 1024;

    private final Map<InetAddress, Long> failedAtNanos = new LinkedHashMap<>();

    synchronized void note(InetAddress peer, long nowNanos) {
        failedAtNanos.remove(peer);
        failedAtNanos.put(peer, nowNanos);
        if (failedAtNanos.size() > MAX_PEERS) {
            failedAtNanos.remove(failedAtNanos.keySet().iterator().next());
        }
    }

    synchronized boolean hasFailedLately(InetAddress peer, long nowNanos) {
        Long atNanos = failedAtNanos.get(peer);
        return atNanos != null && nowNanos - atNanos < PAUSE.toNanos();
    }
}
