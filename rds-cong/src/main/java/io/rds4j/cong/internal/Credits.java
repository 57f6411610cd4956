package io.rds4j.cong.internal;

import java.util.concurrent.atomic.AtomicLong;

/**
 * One link's flow control, in one atomic word.
 *
 * <pre>| 63..32: posted credits | 31..0: send credits |</pre>
 *
 * <p>A <em>send credit</em> is a receive buffer that the peer has promised us. A <em>posted credit</em> is one of our
 * own that we have refilled and not yet announced. They share a word so that spending the one and announcing the
 * other is a single step: no grant is lost or sent twice, whichever threads race.
 */
public final class Credits {
    /** The most that one header can grant. */
    public static final int MAX_GRANT = 255;

    /** What {@link #take} returns when nothing may be sent. */
    public static final long NONE = 0;

    private final AtomicLong word;
    private final int depth;
    private final boolean metered;

    /** Starts with every one of the peer's {@code depth} receive buffers at our disposal. */
    public Credits(int depth) {
        this(depth, true);
    }

    private Credits(int depth, boolean metered) {
        this.depth = depth;
        this.metered = metered;
        this.word = new AtomicLong(pack(depth, 0));
    }

    /** For a peer without flow control: the word never changes, so sends never run out and nothing is granted. */
    public static Credits unmetered(int depth) {
        return new Credits(depth, false);
    }

    /**
     * Takes up to {@code wantedFrames} send credits, and with them the grant that the last of those frames must carry.
     *
     * @return a pair to read with {@link #frames} and {@link #grant}, or {@link #NONE}
     */
    public long take(int wantedFrames) {
        while (true) {
            long before = word.get();
            int frames = Math.min(wantedFrames, spendable(before));
            if (frames == 0) {
                return NONE;
            }
            long taken = pack(frames, Math.min(grant(before), MAX_GRANT));
            if (!metered || word.compareAndSet(before, before - taken)) {
                return taken;
            }
        }
    }

    /** Undoes a {@link #take} whose frames were never posted. */
    public void giveBack(int frames, int grant) {
        add(pack(frames, grant));
    }

    /** Whether {@link #take} would yield at least one frame. */
    public boolean canSend() {
        return spendable(word.get()) > 0;
    }

    /**
     * Adds what the peer granted.
     *
     * @return false, with nothing added, if the peer promises more buffers than its ring has
     */
    public boolean addGranted(int credits) {
        // Grants arrive on one thread at a time and takers only subtract, so the check cannot go stale.
        if (metered && sendCredits() + credits > depth) {
            return false;
        }
        add(pack(credits, 0));
        return true;
    }

    /** Adds receive buffers that we have just reposted. */
    public void addPosted(int buffers) {
        add(pack(0, buffers));
    }

    /** Frames that the peer has room for, the last credit included. */
    public int sendCredits() {
        return frames(word.get());
    }

    /** Receive buffers that the peer has yet to hear about. */
    public int postedCredits() {
        return grant(word.get());
    }

    /** How many frames a {@link #take} allows. */
    public static int frames(long taken) {
        return (int) taken;
    }

    /** How many credits a {@link #take} must announce. */
    public static int grant(long taken) {
        return (int) (taken >>> Integer.SIZE);
    }

    private void add(long credits) {
        if (metered) {
            word.getAndAdd(credits);
        }
    }

    /**
     * The last credit only leaves with a grant aboard. Otherwise both ends could reach zero, each with free buffers and
     * no way to tell the other.
     */
    private static int spendable(long word) {
        return grant(word) > 0 ? frames(word) : Math.max(0, frames(word) - 1);
    }

    private static long pack(int sendCredits, int postedCredits) {
        return (long) postedCredits << Integer.SIZE | sendCredits;
    }
}
