package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The engine's idea of the time, and what it wants to do later. Times count up from zero and never wrap. */
public final class Timers {
    /** A deadline that does not come. */
    public static final long NEVER = Long.MAX_VALUE;

    /** A binary heap whose timers know their place, so that among 10,000 a cancel is no search. */
    private @Nullable Timer[] armed = new Timer[16];

    private int count;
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
        return count == 0 ? NEVER : at(0).deadlineNanos;
    }

    /** Runs every timer whose time has come. One that runs out of heap is run again later, so it must allocate first. */
    public void runDue() {
        while (nextDeadlineNanos() <= nowNanos) {
            Timer due = at(0);
            due.cancel();
            try {
                due.action.run();
            } catch (OutOfMemoryError shortage) {
                due.armWithin(Limits.MEMORY_RETRY_NANOS);
                throw shortage;
            }
        }
    }

    /** A timer that is not armed yet. */
    public Timer newTimer(Runnable action) {

        return new Timer(action);
    }

    private Timer at(int place) {
        return requireNonNull(armed[place]);
    }

    /** Puts {@code timer} where it belongs, starting from a place that is free for it. */
    private void settle(Timer timer, int start) {
        int place = start;
        while (place > 0 && at((place - 1) / 2).deadlineNanos > timer.deadlineNanos) {
            place = swapIn((place - 1) / 2, place);
        }
        for (int child; (child = 2 * place + 1) < count; ) {
            if (child + 1 < count && at(child + 1).deadlineNanos < at(child).deadlineNanos) {
                child++;
            }
            if (at(child).deadlineNanos >= timer.deadlineNanos) {
                break;
            }
            place = swapIn(child, place);
        }
        armed[place] = timer;
        timer.place = place;
    }

    private int swapIn(int from, int to) {
        armed[to] = at(from);
        at(to).place = to;
        return from;
    }

    /**
     * A reminder to look at something. It is never postponed, since that would cost a heap operation per frame: its
     * action checks whether anything is really due, and arms it again if not.
     */
    public final class Timer {
        private final Runnable action;
        private long deadlineNanos = NEVER;
        private int place;

        private Timer(Runnable action) {
            this.action = action;
        }

        /** Makes sure that the action runs at {@code nanos} or before. */
        public void armBy(long nanos) {
            if (nanos < deadlineNanos) {
                advance(nanos);
            }
        }

        /** Makes sure that the action runs within {@code delayNanos}. */
        public void armWithin(long delayNanos) {
            armBy(nowNanos + delayNanos);
        }

        private void advance(long nanos) {
            if (deadlineNanos == NEVER) {
                if (count == armed.length) {
                    armed = Arrays.copyOf(armed, 2 * count);
                }
                place = count++;
            }
            deadlineNanos = nanos;
            settle(this, place);
        }

        public void cancel() {
            if (deadlineNanos != NEVER) {
                Timer last = at(--count);
                armed[count] = null;
                deadlineNanos = NEVER;
                if (last != this) {
                    settle(last, place);
                }
            }
        }
    }
}
