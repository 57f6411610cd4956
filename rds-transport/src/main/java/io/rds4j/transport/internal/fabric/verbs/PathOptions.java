package io.rds4j.transport.internal.fabric.verbs;

/**
 * What a node asks of the network for each of its RDMA connections.
 *
 * @param silenceNanos how long a link may go unanswered
 * @param typeOfService the IP header's byte, or 0 to leave it to the device
 */
public record PathOptions(long silenceNanos, int typeOfService) {
    static final int RETRIES = 7;

    private static final long ACK_TIMEOUT_UNIT_NANOS = 4096;

    /** About 1 ms. A shorter one would expire on a healthy switch's queue. */
    private static final int MIN_ACK_TIMEOUT_CODE = 8;

    /** About 2 s, RoCE's default. A lost packet may cost a whole timeout, so a patient node gains nothing from more. */
    private static final int MAX_ACK_TIMEOUT_CODE = 19;

    /** The exponent of the longest timeout whose tries all fit in the silence. */
    int ackTimeoutCode() {
        long units = silenceNanos / (RETRIES + 1) / ACK_TIMEOUT_UNIT_NANOS;
        int exponent = Long.SIZE - 1 - Long.numberOfLeadingZeros(units);
        return Math.max(MIN_ACK_TIMEOUT_CODE, Math.min(MAX_ACK_TIMEOUT_CODE, exponent));
    }
}
