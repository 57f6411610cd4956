package io.rds4j.transport.internal.runtime;

/**
 * Tells a lone send, which leaves at once, from one that others are about to follow, and says how long those may pile
 * up. What senders share here is a hint: a stale one costs a system call or a nap, and no more.
 */
final class BurstDetector {
    /** How long a short burst waits for the node's thread. */
    static final long NAP_NANOS = 50_000;

    /** How long the end of a stream does. */
    static final long MAX_NAP_NANOS = 1_000_000;

    /** How long a stream is taken to last after a flush: a nap, and the next flush, which may be to many peers. */
    static final long STREAM_NANOS = 4 * MAX_NAP_NANOS;

    /** A caller that stays away this long between sends pays a write for each, as it would with UDP. */
    private static final long LONE_GAP_NANOS = 2_000;

    /** A server that answers at this pace or faster would spend most of its time on a write for each reply. */
    private static final long REPLY_GAP_NANOS = 20_000;

    /** A low estimate, by which the time that a send spends copying is told from a pause. */
    private static final int COPIED_BYTES_PER_NANO = 4;

    /** A burst that leaves this much for the node's thread is a stream, and should fill its own batches. */
    private static final long STREAM_BYTES = 32 * 1024;

    /** The longest burst whose length is worth remembering. */
    static final int SHORT_BURST_SENDS = 16;

    private static final long LONG_AGO = Long.MIN_VALUE / 2;

    private long lastSendNanos = LONG_AGO;
    private long streamUntilNanos = LONG_AGO;
    private int burstSends;
    private int lastBurstSends;

    // The node's thread's own.
    private long lastFlushNanos = LONG_AGO;
    private long napNanos = NAP_NANOS;

    /**
     * Counts a send, and tells whether to write now: it is lone, or its burst has got as long as the last one. Programs
     * repeat themselves, and the end of a short burst then need not wait for the node's thread.
     */
    boolean shouldWrite(long nowNanos, int bytes, boolean flowIsBatching) {
        if (!isLone(nowNanos, bytes, flowIsBatching)) {
            burstSends = Math.min(burstSends + 1, SHORT_BURST_SENDS + 1);
            return burstSends == lastBurstSends && burstSends <= SHORT_BURST_SENDS;
        }
        if (burstSends > 1) {
            lastBurstSends = burstSends;
        }
        burstSends = 1;
        return true;
    }

    /**
     * Most sends of a stream read no clock, so the next one that does seems to follow a pause. If it wrote, it would
     * take every other flow's half-filled batch with it. A flow that is not batching has no part in the stream.
     */
    boolean isLone(long nowNanos, int bytes, boolean flowIsBatching) {
        return nowNanos - lastSendNanos > burstNanos(1, bytes) && !(flowIsBatching && nowNanos < streamUntilNanos);
    }

    /** For a caller that has more to read: whether it is answering one datagram after another. */
    boolean isAnsweringQuickly(long nowNanos) {
        return nowNanos - lastSendNanos < REPLY_GAP_NANOS;
    }

    void onSend(long nowNanos) {
        lastSendNanos = nowNanos;
    }

    void expectLoneSend() {
        lastSendNanos = LONG_AGO;
        streamUntilNanos = LONG_AGO;
    }

    /** The node's thread has transmitted what senders had left to it. Returns whether more is likely to follow. */
    boolean onFlushed(long startNanos, long endNanos, long datagrams, long bytes) {
        boolean stream = bytes >= STREAM_BYTES;
        napNanos = stream ? Math.min(2 * napNanos, MAX_NAP_NANOS) : NAP_NANOS;
        boolean unbroken = startNanos - lastFlushNanos <= burstNanos(datagrams, bytes);
        streamUntilNanos = stream && unbroken ? endNanos + STREAM_NANOS : LONG_AGO;
        lastFlushNanos = startNanos;
        if (datagrams > 1 || stream) {
            onSend(startNanos);
        }
        return datagrams > 1 || stream;
    }

    /** How long the node's thread stays away after a flush. */
    long napNanos() {
        return napNanos;
    }

    /** The longest that these take to send without a pause. */
    private static long burstNanos(long datagrams, long bytes) {
        return datagrams * LONE_GAP_NANOS + bytes / COPIED_BYTES_PER_NANO;
    }
}
