package io.rds4j.tools.internal.stress;

import io.rds4j.ConnectionStats;
import io.rds4j.NodeStats;
import io.rds4j.RdsNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.HdrHistogram.Histogram;

/** One side of a run: starts the tasks, warms up, measures, and sees the last requests answered. */
public final class Run implements AutoCloseable {
    private static final long SECOND_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long RESET_NANOS = SECOND_NANOS / 4;

    /** Longer than the default delivery timeout, whose report names the cause. */
    private static final int PATIENCE_SECONDS = 40;

    private static final int STEP_MILLIS = 50;
    private static final int PARTING_MILLIS = 2000;

    private final RdsNode node;
    private final Control control;
    private final Tally tally = new Tally();
    private final List<Task> tasks = new ArrayList<>();
    private boolean resetting;
    private long resetNanos = System.nanoTime();
    private long messagesAtReset;
    private Optional<ConnectionStats> connection = Optional.empty();

    /** Whether the peer has hung up, or this thread has been interrupted. */
    private boolean over;

    /** How a run went. The averages and percentiles leave out the warm-up. */
    public record Result(
            Rates average,
            Histogram roundTripNanos,
            long messagesReceived,
            long linksLost,
            Optional<ConnectionStats> connection) {}

    public Run(RdsNode node, Control control) {
        this.node = node;
        this.control = control;
    }

    /**
     * Runs until the time is up, the active side hangs up, or this thread is interrupted.
     *
     * @param seconds 0 for no end
     * @param reset whether to keep cutting the links
     * @throws IOException if any message was lost, repeated, out of order or damaged
     */
    public Result perform(int seconds, boolean reset, Consumer<Rates> rows) throws IOException {
        for (int index = 0; index < control.plan().tasks(); index++) {
            tasks.add(new Task(node, control, index, tally));
        }
        control.awaitReady();
        tasks.forEach(Task::start);
        await("nothing has arrived", () -> tally.messagesReceived() > 0);
        noteConnection();
        resetting = reset;
        passTimeUntil(System.nanoTime() + SECOND_NANOS);

        tally.roundTrips.reset();
        Tally.Sample first = tally.sample();
        Tally.Sample last = first;
        int quietSeconds = 0;
        for (long second = 1; !over && (seconds == 0 || second <= seconds); second++) {
            long before = tally.messagesReceived();
            passTimeUntil(first.nanos() + second * SECOND_NANOS);
            quietSeconds = tally.messagesReceived() == before ? quietSeconds + 1 : 0;
            if (quietSeconds > PATIENCE_SECONDS) {
                throw new IOException(
                        "nothing has arrived for " + PATIENCE_SECONDS + " s: is the peer's host still up?");
            }
            if (!over) {
                Tally.Sample now = tally.sample();
                rows.accept(now.since(last, control.plan()));
                last = now;
                noteConnection();
            }
        }
        Histogram roundTrips = tally.roundTrips.getIntervalHistogram();
        Rates average = (last.nanos() == first.nanos() ? tally.sample() : last).since(first, control.plan());

        resetting = false;
        tasks.forEach(Task::stopRequesting);
        await("requests have gone unanswered", () -> tasks.stream().allMatch(Task::isDrained));
        if (tally.messagesReceived() == 0) {
            throw new IOException("the run ended before anything had arrived: see the peer's output");
        }
        return new Result(
                average, roundTrips, tally.messagesReceived(), node.stats().counter("links_lost"), connection);
    }

    @Override
    public void close() {
        tasks.forEach(Task::stop);
        control.hangUp(PARTING_MILLIS);
        tasks.forEach(Task::close);
    }

    private void noteConnection() {
        NodeStats stats = node.stats();
        stats.connections().stream()
                .filter(ConnectionStats::isUp)
                .findFirst()
                .ifPresent(up -> connection = Optional.of(up));
    }

    private void await(String trouble, BooleanSupplier condition) throws IOException {
        long startNanos = System.nanoTime();
        while (!over && !condition.getAsBoolean()) {
            if (System.nanoTime() - startNanos > PATIENCE_SECONDS * SECOND_NANOS) {
                throw new IOException(trouble + " for " + PATIENCE_SECONDS + " s: try 'rds ping', and check that both"
                        + " ends agree on the transport and on TLS");
            }
            step(STEP_MILLIS);
        }
    }

    private void passTimeUntil(long endNanos) throws IOException {
        for (long leftNanos; !over && (leftNanos = endNanos - System.nanoTime()) > 0; ) {
            step((int) Math.min(STEP_MILLIS, TimeUnit.NANOSECONDS.toMillis(leftNanos) + 1));
        }
    }

    private void step(int millis) throws IOException {
        boolean hungUp = control.awaitHangUp(millis);
        if (Thread.interrupted()) {
            over = true;
            return;
        }
        for (Task task : tasks) {
            task.throwIfFailed();
        }
        if (hungUp && control.isActive()) {
            throw new IOException("the passive side ended the run early: see its output");
        }
        over = hungUp;
        // Only after some progress: on a slow path the links would otherwise never get to carry anything.
        if (resetting && System.nanoTime() - resetNanos >= RESET_NANOS && tally.messagesReceived() > messagesAtReset) {
            node.resetLinks();
            resetNanos = System.nanoTime();
            messagesAtReset = tally.messagesReceived();
        }
    }
}
