package io.rds4j.cong.internal;

/**
 * What one flow may send to its destination's socket: the sender's side of a {@link Room}. Not thread-safe.
 *
 * <p>Each message moves the flow's <em>position</em> on by its {@linkplain #costOf cost}, and a grant names the position
 * up to which there is room. Positions wrap. As both are absolute, a grant and a message that cross cannot leave the
 * two ends disagreeing, and a lower grant takes room back.
 */
public final class Allowance {
    /** How much a flow without room may have unacknowledged. Requests and heartbeats so never have to ask. */
    public static final int UNASKED_BYTES = 2 * 1024;

    private static final int MIN_COST_BYTES = 256;
    private static final int NOTHING = -1;

    private int position;
    private int roomBytes;
    private int askedBytes = NOTHING;

    /** The room that a message takes at its receiver. */
    public static int costOf(int lengthBytes) {
        return Integer.highestOneBit(Math.max(lengthBytes, MIN_COST_BYTES) - 1) << 1;
    }

    public int position() {
        return position;
    }

    public int roomBytes() {
        return roomBytes;
    }

    /** Whether the flow has asked, and has not had its answer. */
    public boolean isWaiting() {
        return askedBytes != NOTHING;
    }

    /** Pays for a message, if there is room for it or it may go unasked. */
    public boolean trySpend(int lengthBytes, long unacknowledgedBytes, boolean portIsPaused) {
        int costBytes = costOf(lengthBytes);
        boolean unasked = !portIsPaused && unacknowledgedBytes + lengthBytes <= UNASKED_BYTES;
        if (isWaiting() || (costBytes > roomBytes && !unasked)) {
            return false;
        }
        position += costBytes;
        roomBytes = Math.max(0, roomBytes - costBytes);
        return true;
    }

    /** The flow is asking for room for one message, and sends nothing until it has that. */
    public void onAsked(int lengthBytes) {
        askedBytes = costOf(lengthBytes);
    }

    public void onGrant(int limitPosition) {
        roomBytes = Math.max(0, limitPosition - position);
        if (roomBytes >= askedBytes) {
            askedBytes = NOTHING;
        }
    }

    /** The receiver has forgotten what it granted and what it was asked. */
    public void reset() {
        roomBytes = 0;
        askedBytes = NOTHING;
    }
}
