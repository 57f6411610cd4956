package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.queue.Failure;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** How far a flow's datagrams have met their fate, and who is waiting to hear. Datagrams are counted from 1. */
final class DeliveryTracker {
    private final ArrayDeque<Watch> watches = new ArrayDeque<>(1);
    private long settled;
    private @Nullable Failure untold;
    private long lastFailed;

    /** Has {@code settlement} wait for the first {@code datagrams}. */
    void watch(DeliveryWait settlement, long datagrams) {
        if (untold != null) {
            settlement.noteFailure(untold);
        }
        if (settled < datagrams) {
            watches.add(new Watch(settlement, datagrams));
            settlement.countOpenFlow();
        }
    }

    void unwatch(DeliveryWait settlement) {
        watches.removeIf(watch -> watch.settlement() == settlement);
    }

    boolean isWatched() {
        return !watches.isEmpty();
    }

    boolean isSettled(long datagrams) {
        return settled >= datagrams;
    }

    /** The next {@code datagrams} were delivered, or reported with {@code failure}. */
    void settle(int datagrams, @Nullable Failure failure) {
        settled += datagrams;
        if (failure != null) {
            lastFailed = settled;
            untold = DeliveryWait.graver(untold, failure);
            watches.forEach(watch -> watch.settlement().noteFailure(failure));
        }
        while (!watches.isEmpty() && watches.element().datagrams() <= settled) {
            watches.remove().settlement().onFlowSettled();
        }
    }

    boolean hasUntoldFailure() {
        return untold != null;
    }

    @Nullable
    Failure untoldFailure() {
        return untold;
    }

    /** The application has heard of whatever went wrong with the first {@code datagrams}. */
    void markTold(long datagrams) {
        if (lastFailed <= datagrams) {
            untold = null;
        }
    }

    private record Watch(DeliveryWait settlement, long datagrams) {}
}
