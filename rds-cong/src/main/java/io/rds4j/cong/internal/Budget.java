package io.rds4j.cong.internal;

import java.util.concurrent.atomic.AtomicLong;

/**
 * A node's memory for one direction, shared among accounts: one per flow or per inbox. Any thread may look,
 * but charges and refunds must not overlap: the buffer pool makes them under its lock.
 *
 * <p>Large backlogs stop at three quarters of the limit. The rest is kept for small ones, so that stalled destinations
 * cannot starve healthy ones.
 */
public final class Budget {
    /** A backlog up to this size may use the reserved share. */
    public static final int SMALL_BACKLOG_BYTES = 128 * 1024;

    private final long limitBytes;
    private final AtomicLong usedBytes = new AtomicLong();

    /** A budget that never lends more than {@code limitBytes} at once. */
    public Budget(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    /** Opens an empty account. It needs no closing. */
    public Account newAccount() {
        return new Account();
    }

    /** What all accounts hold together. */
    public long usedBytes() {
        return usedBytes.get();
    }

    /** One backlog's share of the budget. */
    public final class Account {
        private final AtomicLong heldBytes = new AtomicLong();

        private Account() {}

        /** Takes {@code bytes} from the budget if this account may have them. */
        public boolean tryCharge(int bytes) {
            boolean fits = fits(bytes);
            if (fits) {
                add(bytes);
            }
            return fits;
        }

        /** Whether {@link #tryCharge} would succeed just now. */
        public boolean fits(int bytes) {
            return usedBytes.get() + bytes <= ceilingBytes(bytes);
        }

        /** Returns what {@link #tryCharge} took. */
        public void refund(int bytes) {
            add(-bytes);
        }

        /** What this account holds. */
        public long heldBytes() {
            return heldBytes.get();
        }

        private void add(int bytes) {
            heldBytes.setRelease(heldBytes.get() + bytes);
            usedBytes.setRelease(usedBytes.get() + bytes);
        }

        private long ceilingBytes(int bytes) {
            long held = heldBytes.get();
            if (held + bytes <= SMALL_BACKLOG_BYTES) {
                return limitBytes;
            }
            // One large datagram with nothing before it may dip into the reserve, or it would wait on strangers.
            return limitBytes - limitBytes / (held == 0 ? 8 : 4);
        }
    }
}
