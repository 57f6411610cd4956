package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Line;
import io.rds4j.transport.internal.queue.SendQueue;
import org.jspecify.annotations.Nullable;

/** Who is waiting for a flow's datagrams to meet their fate, and the failure that nobody has heard of yet. */
final class DeliveryTracker {
    private final SendQueue backlog;
    private final Line<Watch> watches = new Line<>();
    private @Nullable Failure untold;
    private long lastFailedOrdinal;

    DeliveryTracker(SendQueue backlog) {
        this.backlog = backlog;
    }

    /** Has {@code wait} wait for the datagrams up to {@code ordinal}. */
    void watch(DeliveryWait wait, long ordinal) {
        if (untold != null) {
            wait.noteFailure(untold);
        }
        if (!backlog.isSettled(ordinal)) {
            watches.add(new Watch(wait, ordinal));
            wait.countOpenFlow();
        }
    }

    void unwatch(DeliveryWait wait) {
        for (int i = 0; i < watches.size(); i++) {
            if (watches.get(i).owner() == wait) {
                watches.remove(watches.get(i));
                return;
            }
        }
    }

    boolean isWatched() {
        return !watches.isEmpty();
    }

    /** The message that begins with {@code ordinal} is being reported. */
    void noteFailure(long ordinal, Failure failure) {
        lastFailedOrdinal = Math.max(lastFailedOrdinal, ordinal);
        untold = DeliveryWait.graver(untold, failure);
        for (int i = 0; i < watches.size(); i++) {
            if (watches.get(i).ordinal() >= ordinal) {
                watches.get(i).owner().noteFailure(failure);
            }
        }
    }

    /** Some datagrams have met their fate. */
    void onSettled() {
        for (Watch first; (first = watches.peek()) != null && backlog.isSettled(first.ordinal()); ) {
            watches.poll();
            first.owner().onFlowSettled();
        }
    }

    boolean hasUntoldFailure() {
        return untold != null;
    }

    @Nullable
    Failure untoldFailure() {
        return untold;
    }

    /** The application has heard of whatever went wrong up to {@code ordinal}. */
    void markTold(long ordinal) {
        if (lastFailedOrdinal <= ordinal) {
            untold = null;
        }
    }

    private record Watch(DeliveryWait owner, long ordinal) {}
}
