package io.rds4j.internal.exchange;

import java.net.SocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Bounds the requests that one end holds, so that no peer can take all. Thread-safe. */
final class Quota {
    /** What each request counts besides its length, so that their number is bounded too. */
    private static final long OVERHEAD_BYTES = 4 << 10;

    private static final long PEER_BYTES = 16 << 20;
    private static final long TOTAL_BYTES = 64 << 20;

    private final Map<SocketAddress, Long> bytesByPeer = new HashMap<>();
    private long totalBytes;
    private @Nullable String closedBecause;
    private boolean awaited;

    /** Returns null if it has taken the room, and else why not. An empty quota takes any one request. */
    synchronized @Nullable String tryTake(SocketAddress peer, int length) {
        long bytes = length + OVERHEAD_BYTES;
        long peerBytes = bytesByPeer.getOrDefault(peer, 0L);
        if (closedBecause != null) {
            return closedBecause;
        } else if (peerBytes > 0 && peerBytes + bytes > PEER_BYTES) {
            return "too many requests are outstanding between the two: ask again when some have ended";
        } else if (totalBytes > 0 && totalBytes + bytes > TOTAL_BYTES) {
            return "too many requests are outstanding in all: ask again when some have ended";
        }
        take(peer, length);
        return null;
    }

    /** Takes room even beyond the limits, for what exists already. */
    synchronized void take(SocketAddress peer, int length) {
        bytesByPeer.merge(peer, length + OVERHEAD_BYTES, Long::sum);
        totalBytes += length + OVERHEAD_BYTES;
    }

    synchronized void giveBack(SocketAddress peer, int length) {
        if (bytesByPeer.merge(peer, -(length + OVERHEAD_BYTES), Long::sum) == 0) {
            bytesByPeer.remove(peer);
        }
        totalBytes -= length + OVERHEAD_BYTES;
        if (awaited && totalBytes == 0) {
            notifyAll();
        }
    }

    /** Refuses from now on. */
    synchronized void close(String reason) {
        closedBecause = closedBecause == null ? reason : closedBecause;
    }

    synchronized void awaitEmpty(long deadlineNanos) throws InterruptedException {
        awaited = true;
        for (long leftNanos; totalBytes > 0 && (leftNanos = deadlineNanos - System.nanoTime()) > 0; ) {
            TimeUnit.NANOSECONDS.timedWait(this, leftNanos);
        }
    }
}
