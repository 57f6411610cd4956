package io.rds4j.transport.internal.fabric.verbs;

/** Tells a path that cannot carry data from a link that merely ended. One full frame delivered clears it for good. */
final class PathTrial {
    /** The status of a request that was given back because the queue pair had already ended. */
    static final int FLUSHED = 5;

    /** Far longer than a send is under way when a healthy link is reset. */
    static final long STUCK_NANOS = 500_000_000;

    private long firstFullFrame = Long.MAX_VALUE;
    private long progressNanos;
    private boolean sendFailed;
    private boolean passed;

    /** From then on, nothing more needs to be noted. */
    boolean hasPassed() {
        return passed;
    }

    void onFullFrame(long position) {
        firstFullFrame = Math.min(firstFullFrame, position);
    }

    /** The send queue was empty until now. */
    void onBusy(long nowNanos) {
        progressNanos = nowNanos;
    }

    void onCompleted(long position, int status, long nowNanos) {
        progressNanos = nowNanos;
        passed |= status == CompletionQueue.SUCCESS && position >= firstFullFrame;
        sendFailed |= status != CompletionQueue.SUCCESS && status != FLUSHED;
    }

    boolean hasFailed(boolean sendsOutstanding, long nowNanos) {
        return !passed && (sendFailed || (sendsOutstanding && nowNanos - progressNanos >= STUCK_NANOS));
    }
}
