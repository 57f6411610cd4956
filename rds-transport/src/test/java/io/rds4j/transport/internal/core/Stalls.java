package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.queue.SendQueue;

/** Finds a lost wake-up at once. Seen from outside it is only a delay, since a flow's timer mends it in the end. */
public final class Stalls {
    private Stalls() {}

    /** For an engine that is about to sleep: what {@code flow} could do and has not been woken for, or null. */
    public static String findIn(Flow flow) {
        SendQueue backlog = flow.backlog();
        FlowCursor cursor = flow.cursor();
        if (backlog.isEmpty()) {
            return null;
        } else if (flow.waitsFor() == Flow.Wait.NOTHING) {
            return "has a backlog, but takes itself for idle";
        } else if (backlog.pendingBytes() == 0) {
            return backlog.starvedBytes() > 0 ? null : "has room for a send that waits";
        }
        boolean waits = !flow.isUp() || flow.isMoving() || flow.isPortPaused() || cursor.isAsking();
        return waits || cursor.inLine || cursor.hasUnacknowledged() ? null : "could send, but is not in line";
    }
}
