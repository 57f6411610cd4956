package io.rds4j.transport.internal.fabric;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * The sends of a fabric that carries them out itself: those that it has yet to write, and before them those that it has
 * written and not yet reported. Both are runs of the send ring, so a first request and a count describe each.
 */
public final class PostedRequests {
    private @Nullable WorkRequest firstUnwritten;
    private int unwritten;
    private @Nullable WorkRequest firstUnreported;
    private int unreported;

    public void add(WorkRequest first, int count) {
        if (unwritten == 0) {
            firstUnwritten = first;
        }
        if (unwritten + unreported == 0) {
            firstUnreported = first;
        }
        unwritten += count;
    }

    public int unwritten() {
        return unwritten;
    }

    /** There must be one. */
    public WorkRequest firstUnwritten() {
        return requireNonNull(firstUnwritten);
    }

    /** The fabric has no more need of the first unwritten request, which is thereby complete. */
    public void onWritten() {
        firstUnwritten = firstUnwritten().next();
        unwritten--;
        unreported++;
    }

    public boolean hasCompletions() {
        return unreported > 0;
    }

    public void report(QueuePair.Completions completions) {
        for (; unreported > 0; unreported--) {
            WorkRequest request = requireNonNull(firstUnreported);
            firstUnreported = request.next();
            if (request.isSignalled()) {
                completions.onSent(request.id());
            }
        }
        if (unwritten == 0) { // An idle link must not keep its send ring alive.
            firstUnwritten = null;
            firstUnreported = null;
        }
    }
}
