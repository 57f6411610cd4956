package io.rds4j.transport.internal.sim;

import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;

/** Virtual time, and what is to happen in it. Events of one instant run in the order in which they were added. */
final class Clock {
    static final long MICROS = 1_000;
    static final long MILLIS = 1_000_000;
    static final long SECONDS = 1_000_000_000;

    /** Far more than any run needs, so that a livelock is a failure and not a hang. */
    private static final long MAX_EVENTS = 3_000_000;

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private long nowNanos;
    private long eventsAdded;
    private long fingerprint;

    private record Event(long nanos, long order, Runnable action) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return nanos != other.nanos ? Long.compare(nanos, other.nanos) : Long.compare(order, other.order);
        }
    }

    long nowNanos() {
        return nowNanos;
    }

    /** A digest of when everything has happened: two runs that differ in anything soon differ in this. */
    long fingerprint() {
        return fingerprint;
    }

    void at(long nanos, Runnable action) {
        if (eventsAdded == MAX_EVENTS) {
            throw new AssertionError("the nodes never come to rest");
        }
        events.add(new Event(Math.max(nanos, nowNanos), eventsAdded++, action));
    }

    void after(long delayNanos, Runnable action) {
        at(nowNanos + delayNanos, action);
    }

    void runFor(long nanos) {
        long endNanos = nowNanos + nanos;
        while (!events.isEmpty() && events.element().nanos() <= endNanos) {
            Event event = events.remove();
            nowNanos = event.nanos();
            fingerprint = 31 * fingerprint + nowNanos;
            event.action().run();
        }
        nowNanos = endNanos;
    }

    /** Runs until {@code condition} holds, looking ever less often, and tells whether it did within the limit. */
    boolean runUntil(BooleanSupplier condition, long limitNanos) {
        long startNanos = nowNanos;
        while (!condition.getAsBoolean()) {
            if (nowNanos - startNanos > limitNanos) {
                return false;
            }
            runFor(MILLIS + (nowNanos - startNanos) / 8);
        }
        return true;
    }
}
