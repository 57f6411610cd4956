package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Waiters;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A wait for everything that some flows had accepted when it began to meet its fate. */
public final class DeliveryWait {
    private final Map<Flow, Long> awaited = new LinkedHashMap<>();
    private final Waiters waiters = new Waiters();
    private int openFlows;
    private volatile boolean done;
    private @Nullable Failure failure;

    /** Begins the wait, which may be over at once. */
    public DeliveryWait(Collection<Flow> flows) {
        for (Flow flow : flows) {
            long ordinal = flow.backlog().lastPromisedOrdinal();
            awaited.put(flow, ordinal);
            flow.fates().watch(this, ordinal);
            flow.hasten();
        }
        done = openFlows == 0;
    }

    /** Any thread may call this. */
    public boolean isDone() {
        return done;
    }

    /** Woken when it is done. */
    public Waiters waiters() {
        return waiters;
    }

    /** What went wrong since the application last asked, if anything. It is not told of the same datagrams again. */
    public @Nullable Failure tell() {
        awaited.forEach((flow, ordinal) -> flow.fates().markTold(ordinal));
        return failure;
    }

    /** The flows that it still waits for. */
    public List<Flow> unsettled() {
        return awaited.keySet().stream()
                .filter(flow -> !flow.backlog().isSettled(requireNonNull(awaited.get(flow))))
                .toList();
    }

    /** Stops waiting. The datagrams carry on, and a later settlement hears of their failures. */
    public void abandon() {
        awaited.keySet().forEach(flow -> flow.fates().unwatch(this));
    }

    void countOpenFlow() {
        openFlows++;
    }

    void noteFailure(Failure another) {
        failure = graver(failure, another);
    }

    void onFlowSettled() {
        if (--openFlows == 0) {
            done = true;
            waiters.wakeAll();
        }
    }

    /** One failure has to stand for many: the first, unless only a later one may have arrived. */
    static Failure graver(@Nullable Failure first, Failure second) {
        return first == null || (second.mayHaveArrived() && !first.mayHaveArrived()) ? second : first;
    }
}
