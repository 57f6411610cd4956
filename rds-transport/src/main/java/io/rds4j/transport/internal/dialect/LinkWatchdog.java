package io.rds4j.transport.internal.dialect;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;

/**
 * The rule for silence, in both dialects. A link is replaced only after the peer was asked for a sign of life and gave
 * none, so a pause of our own process never costs one. When to ask, and how, is the dialect's business.
 */
public final class LinkWatchdog {
    private final Engine engine;
    private long askedNanos = -1;

    public LinkWatchdog(Engine engine) {
        this.engine = engine;
    }

    /** The peer is being asked now. */
    public void onAsked() {
        askedNanos = engine.timers().nowNanos();
    }

    public long askedNanos() {
        return askedNanos;
    }

    /** Whether the peer, last heard at {@code heardNanos}, owes an answer. */
    public boolean awaitsAnswer(long heardNanos) {
        return askedNanos > heardNanos;
    }

    /** Lets the peer off its answer, since we would not have heard it. */
    public void excuse(long heardNanos) {
        askedNanos = Math.min(askedNanos, heardNanos);
    }

    /** While an answer is awaited: drops the link if it is overdue, or else arms {@code review} for when it is. */
    public void enforce(Connection connection, Timers.Timer review) {
        // The question comes after a heartbeat's quiet, which is part of the silence.
        long dueNanos =
                askedNanos + engine.limits().silenceNanos() - engine.limits().heartbeatNanos();
        if (engine.timers().nowNanos() < dueNanos) {
            review.armBy(dueNanos);
        } else {
            engine.counters().increment(Counter.LINKS_SILENT);
            connection.dropLink("the peer has been silent for too long");
        }
    }
}
