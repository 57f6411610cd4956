package io.rds4j.cong.internal;

import java.util.concurrent.atomic.AtomicLong;

/**
 * A node's memory for one direction, shared among accounts: one per flow, or one per receiving socket. Any thread may
 * look, but charges and refunds must not overlap: the buffer pool makes them under its lock.
 *
 * <p>The less an account holds, the more of the budget it can reach, and the last part is for memory that is sure to
 * come back soon. So however many backlogs stall, a healthy one is still served.
 *
 * <pre>
 * a large backlog          5/8, and at most four times what it leaves free of that (Choudhury and Hahne)
 * a small one, or a first  3/4
 * a small first one        15/16
 * an assured one           63/64, and at most four times what it leaves free of that
 * a small, assured first   all
 * </pre>
 */
public final class Budget {
    /** The most that a small backlog holds. */
    public static final int SMALL_BACKLOG_BYTES = 128 * 1024;

    /** The largest charge that is small when it is an account's first. */
    public static final int SMALL_FIRST_BYTES = 2 * 1024;

    private static final int TIMES_FREE = 4;

    private final long limitBytes;
    private final AtomicLong usedBytes = new AtomicLong();
    private final AtomicLong allSetAsideBytes = new AtomicLong();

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

    /** Whether large backlogs are, or may soon be, refused. */
    public boolean isTight() {
        return usedBytes.get() > limitBytes / 2;
    }

    /** Whether half of the last sixteenth, which only assured accounts can reach, is still free. */
    public boolean hasHalfItsReserve() {
        return usedBytes.get() < limitBytes / 32 * 31;
    }

    /** One backlog's share of the budget. */
    public final class Account {
        private final AtomicLong heldBytes = new AtomicLong();
        private final AtomicLong assuredBytes = new AtomicLong();
        private volatile long setAsideBytes;
        private volatile int owedBytes;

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
            return bytes <= headroomBytes() || bytes <= owedBytes;
        }

        /** The largest charge that would succeed just now. */
        public long headroomBytes() {
            long held = takenBytes();
            long used = allTakenBytes();
            long large = (TIMES_FREE * (limitBytes / 8 * 5 - used) - held) / (TIMES_FREE + 1);
            long small = Math.min(held == 0 ? limitBytes : SMALL_BACKLOG_BYTES - held, limitBytes / 4 * 3 - used);
            long first = Math.min(held == 0 ? SMALL_FIRST_BYTES : 0, limitBytes / 16 * 15 - used);
            long assured = Math.min(assuredBytes.get() - held, assuredReachBytes(held, used));
            return Math.max(Math.max(Math.max(large, small), Math.max(first, assured)), 0);
        }

        /** Whether a charge would succeed just now if all of it were {@linkplain #assure assured}. */
        public boolean wouldFitIfAssured(int bytes) {
            return bytes <= assuredReachBytes(takenBytes(), allTakenBytes());
        }

        /** Says that a backlog of up to {@code bytes} is sure to drain. */
        public void assure(long bytes) {
            assuredBytes.setRelease(bytes);
        }

        /** Keeps {@code bytes} in all from every charge. It may grow by the headroom at most. */
        public void setAside(long bytes) {
            allSetAsideBytes.addAndGet(bytes - setAsideBytes);
            setAsideBytes = bytes;
        }

        /** Until it is set to 0 again, lets a charge have {@code bytes} that had been set aside for it. */
        public void owe(int bytes) {
            owedBytes = bytes;
        }

        /** Returns what {@link #tryCharge} took. */
        public void refund(int bytes) {
            add(-bytes);
        }

        /** What this account holds. */
        public long heldBytes() {
            return heldBytes.get();
        }

        private long takenBytes() {
            return heldBytes.get() + setAsideBytes;
        }

        private long allTakenBytes() {
            return usedBytes.get() + allSetAsideBytes.get();
        }

        private long assuredReachBytes(long held, long used) {
            return Math.max(
                    limitBytes / 64 * 63 - used - held / TIMES_FREE,
                    held == 0 ? Math.min(SMALL_FIRST_BYTES, limitBytes - used) : 0);
        }

        private void add(int bytes) {
            heldBytes.setRelease(heldBytes.get() + bytes);
            usedBytes.setRelease(usedBytes.get() + bytes);
        }
    }
}
