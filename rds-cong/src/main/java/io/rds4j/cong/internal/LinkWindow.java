package io.rds4j.cong.internal;

/**
 * How many unacknowledged bytes a link may have. Bytes that the kernel has taken cannot be overtaken, so there should be
 * enough of them to keep the path busy and few more: what it carries in two of its round trips and 20 ms. On a fast
 * path that is more than any backlog, and the window never closes. Not thread-safe.
 */
public final class LinkWindow {
    /** The smallest piece, which is also the largest packed message: those are never cut. */
    public static final int MIN_PIECE_BYTES = 64 * 1024;

    static final long MIN_BYTES = 2L * MIN_PIECE_BYTES;

    /** Leaves time for a peer that has to wait for a core. */
    static final long SLACK_NANOS = 20_000_000;

    private static final int MAX_PIECE_BYTES = 4 * MIN_PIECE_BYTES;
    private static final int PIECES_PER_WINDOW = 4;

    private long windowBytes = 4 * MIN_BYTES;
    private long shortestTripNanos = Long.MAX_VALUE;

    /** Whether another piece may leave. */
    public boolean isOpen(long unacknowledgedBytes) {
        return unacknowledgedBytes < windowBytes;
    }

    /** How much of a datagram leaves before the next flow has its turn. */
    public int pieceBytes() {
        return (int) Math.max(MIN_PIECE_BYTES, Math.min(MAX_PIECE_BYTES, windowBytes / PIECES_PER_WINDOW));
    }

    /** A piece was acknowledged after {@code tripNanos}. When it left, {@code aheadBytes} were unacknowledged, its own included. */
    public void onAcknowledged(long aheadBytes, long tripNanos) {
        shortestTripNanos = Math.min(shortestTripNanos, tripNanos);
        long allowedNanos = 2 * shortestTripNanos + SLACK_NANOS;
        double ratio = Math.min(2, (double) allowedNanos / Math.max(1, tripNanos));
        long fittingBytes = (long) (aheadBytes * ratio);
        if (ratio >= 1) {
            windowBytes = Math.max(windowBytes, fittingBytes);
        } else if (aheadBytes >= MIN_BYTES) { // With less, the delay was not of our making.
            windowBytes = Math.max(MIN_BYTES, Math.min(windowBytes, fittingBytes));
        }
    }
}
