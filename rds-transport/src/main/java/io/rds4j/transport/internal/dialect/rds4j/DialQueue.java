package io.rds4j.transport.internal.dialect.rds4j;

import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.queue.Line;
import io.rds4j.transport.internal.queue.Signal;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Shares a bounded number of descriptors among any number of dials, so that a crowd of dead addresses neither holds up
 * a live one nor costs much.
 *
 * <ul>
 *   <li>First dials go ahead of redials, and a redial waits the longer, the longer its address has been failing.
 *   <li>Redials are paced.
 *   <li>While dials wait, those that have had no answer take turns. A turn is so short that all who wait get one within
 *       a round, and it grows as they keep failing, so that a slow peer gets through in the end.
 * </ul>
 */
final class DialQueue implements Runnable {
    private static final long ROUND_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** An address that has failed for longer is treated no worse. */
    private static final long LONG_FAILING_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** A redial's turn is at least this part of the time for which it has been failing. */
    private static final int FAILING_TIME_PER_TURN = 8;

    /** A thousand a second, after a burst of as many. */
    private static final long REDIAL_SPACING_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** Then the engine gets to its links, and to the answers that have come. */
    private static final int STEPS_PER_PASS = 64;

    private static final int MAX_SPARED = LinkSetups.MAX_PENDING / 8;

    private final LinkSetups setups;
    private final Timers timers;
    private final Timers.Timer tick;
    private final Signal again;
    private final Line<Dial> firstDials = new Line<>();
    private final PriorityQueue<Redial> redials = new PriorityQueue<>();

    /** Each set-up is in one of these three, the oldest first. It moves on when its turn is over and a dial waits. */
    private final Set<LinkSetup> inTurn = new LinkedHashSet<>();

    /** Unanswered, but more promising than the dial that waited. */
    private final Set<LinkSetup> spared = new LinkedHashSet<>();

    private final Set<LinkSetup> answered = new LinkedHashSet<>();
    private long nextRedialNanos = -ROUND_NANOS;

    private record Redial(Dial dial, long rankNanos) implements Comparable<Redial> {
        @Override
        public int compareTo(Redial other) {
            return Long.compare(rankNanos, other.rankNanos);
        }
    }

    DialQueue(LinkSetups setups) {
        this.setups = setups;
        timers = setups.engine.timers();
        tick = timers.newTimer(this);
        again = setups.engine.newSignal(this);
    }

    /** The dial starts later, since the core cannot hear of its end yet. */
    void add(Dial dial) {
        again.raise();
        long failingNanos = failingNanos(dial);
        if (dial.isRedial()) {
            redials.add(new Redial(dial, timers.nowNanos() + failingNanos));
        } else {
            firstDials.add(dial);
        }
    }

    void onEnded(LinkSetup setup) {
        if (!inTurn.remove(setup) && !spared.remove(setup)) {
            answered.remove(setup);
        }
    }

    void abort(String reason) {
        List<LinkSetup> all = new ArrayList<>(inTurn);
        all.addAll(spared);
        all.addAll(answered);
        for (LinkSetup setup : all) {
            setup.abort(reason);
        }
        for (Dial dial; (dial = next()) != null; ) {
            removeNext();
            dial.end(Dial.Outcome.failed(reason));
        }
    }

    /** Starts the dials that may start. */
    @Override
    public void run() {
        tick.armWithin(TICK_NANOS); // First, so that a shortage of heap cannot strand the queue.
        for (int steps = 0; steps < STEPS_PER_PASS; steps++) {
            Dial next = next();
            if (next == null) {
                tick.cancel();
                return;
            } else if (firstDials.isEmpty() && timers.nowNanos() < nextRedialNanos) {
                return;
            } else if (inTurn.size() + spared.size() + answered.size() < LinkSetups.MAX_PENDING) {
                start(next);
            } else if (!endOldestTurnFor(next)) {
                return;
            }
        }
        again.raise();
    }

    private void start(Dial dial) {
        if (firstDials.isEmpty()) {
            nextRedialNanos = Math.max(nextRedialNanos, timers.nowNanos() - ROUND_NANOS) + REDIAL_SPACING_NANOS;
        }
        LinkSetup setup = new LinkSetup(setups, dial);
        inTurn.add(setup);
        removeNext();
        setup.run();
    }

    private boolean endOldestTurnFor(Dial next) {
        long shareNanos =
                ROUND_NANOS * LinkSetups.MAX_PENDING / (LinkSetups.MAX_PENDING + firstDials.size() + redials.size());
        long turnNanos = Math.max(shareNanos, failingNanos(next) / FAILING_TIME_PER_TURN);
        // A set-up that has been answered keeps its place, so without others in turn even the spared must go.
        Set<LinkSetup> line = inTurn.isEmpty() || spared.size() > MAX_SPARED ? spared : inTurn;
        LinkSetup oldest = line.isEmpty() ? null : line.iterator().next();
        if (oldest == null || oldest.ageNanos() < turnNanos) {
            return false;
        }
        oldest.run(); // Its answer may have come while the engine was busy.
        if (!line.contains(oldest)) {
            return true;
        } else if (oldest.isAnswered()) {
            answered.add(oldest);
        } else if (line == inTurn && (oldest.isConnected() || (next.isRedial() && !oldest.isRedial()))) {
            spared.add(oldest);
        } else {
            oldest.abandon("it did not answer while other dials were waiting");
        }
        line.remove(oldest);
        return true;
    }

    private long failingNanos(Dial dial) {
        return Math.min(dial.failingNanos(timers.nowNanos()), LONG_FAILING_NANOS);
    }

    private @Nullable Dial next() {
        return firstDials.isEmpty() && !redials.isEmpty() ? redials.element().dial() : firstDials.peek();
    }

    private void removeNext() {
        if (firstDials.poll() == null) {
            redials.remove();
        }
    }
}
