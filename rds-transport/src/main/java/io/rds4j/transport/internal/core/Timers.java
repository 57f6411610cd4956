package io.rds4j.transport.internal.core;

import java.util.Comparator;
import java.util.PriorityQueue;

/** The engine's idea of the time, and what it wants to do later. Times count up from zero and never wrap. */
public final class Timers {
    /** A deadline that does not come. */
    public static final long NEVER = Long.MAX_VALUE;

    private final PriorityQueue<Timer> armed = new PriorityQueue<>(Comparator.comparingLong(Timer::deadlineNanos));
    private long nowNanos;

    public long nowNanos() {
        return nowNanos;
    }

    /** Moves the time forward. A reading that was overtaken on its way here is ignored. */
    public void advanceTo(long nanos) {
        nowNanos = Math.max(nowNanos, nanos);
    }

    /** When {@link #runDue} next has work, or {@link #NEVER}. */
    public long nextDeadlineNanos() {
        Timer first = armed.peek();
        return first == null ? NEVER : first.deadlineNanos;
    }

    /** Runs every timer whose time has come. */
    public void runDue() {
        while (nextDeadlineNanos() <= nowNanos) {
            Timer due = armed.remove();
            due.deadlineNanos = NEVER;
            due.action.run();
        }
    }

    /** A timer that is not armed yet. */
    public Timer newTimer(Runnable action) {
        return new Timer(action);
    }

    /**
     * A reminder to look at something. It is never postponed, since that would cost a heap operation per frame: its
     * action checks whether anything is really due, and arms it again if not.
     */
    public final class Timer {
        private final Runnable action;
        private long deadlineNanos = NEVER;

        private Timer(Runnable action) {
            this.action = action;
        }

        /** Makes sure that the action runs at {@code nanos} or before. */
        public void armBy(long nanos) {
            if (nanos < deadlineNanos) {
                cancel();
                deadlineNanos = nanos;
                armed.add(this);
            }
        }

        /** Makes sure that the action runs within {@code delayNanos}. */
        public void armWithin(long delayNanos) {
            armBy(nowNanos + delayNanos);
        }

        public void cancel() {
            if (deadlineNanos != NEVER) {
                armed.remove(this);
                deadlineNanos = NEVER;
            }
        }

        private long deadlineNanos() {
            return deadlineNanos;
        }
    }
}
