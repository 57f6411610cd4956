package io.rds4j.transport.internal.core;

import java.util.concurrent.TimeUnit;

/**
 * The bounds within which an engine works.
 *
 * @param bufferBytes half for sending and half for receiving
 * @param packing whether small datagrams may share a message, which Linux does not know
 */
public record Limits(
        long deliveryTimeoutNanos,
        long silenceNanos,
        long handshakeNanos,
        long bufferBytes,
        int maxDatagramBytes,
        int maxConnections,
        boolean packing) {

    /** How long a due ack waits for a reply to ride on. */
    public static final long ACK_DELAY_NANOS = 500_000;

    /** How long an unused flow, connection or slab is kept. */
    public static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** How often those who found the node's memory used up look again. Their own acks and reads wake them at once. */
    public static final long MEMORY_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** How long a link with a backlog may be quiet before we ask for a sign of life. */
    public long heartbeatNanos() {
        return Math.min(silenceNanos, deliveryTimeoutNanos) / 4;
    }

    /** The same without a backlog: soon enough to replace a half-open link before the peer's backlog expires. */
    public long idleProbeNanos() {
        return Math.max(deliveryTimeoutNanos / 3, heartbeatNanos());
    }

    /** How long a connection without a link is remembered. The peer's delivery timeout may be longer than ours. */
    public long retentionNanos() {
        return 2 * Math.max(deliveryTimeoutNanos, IDLE_NANOS);
    }
}
