package io.rds4j.transport.internal.observe;

import io.rds4j.transport.internal.runtime.Callbacks;
import java.lang.System.Logger.Level;
import java.time.ZoneId;
import java.time.zone.ZoneRules;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A node's log: rate-limited, and written on another thread, since a log handler may block or even send. */
public final class EventLog {
    private static final System.Logger LOGGER = System.getLogger("io.rds4j");
    private static final int LINES_PER_WINDOW = 50;
    private static final long WINDOW_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final Callbacks writer = new Callbacks();
    private final Map<Topic, Allowance> allowances = new EnumMap<>(Topic.class);
    private volatile boolean exiting;

    /** Each has its own allowance, so that a flood of one kind cannot hide a loss. */
    private enum Topic {
        NEWS,
        TROUBLE,
        LOSS,
        BUG
    }

    public EventLog() {
        // A line's time stamp needs the zone files. If our first line were the one that says that descriptors have run
        // out, the JDK could not read them, and its time zones would stay broken for the whole application.
        ZoneRules unused = ZoneId.systemDefault().getRules();
    }

    /** Logs something about links or peers. */
    public void log(Level level, String message) {
        write(level.compareTo(Level.WARNING) < 0 ? Topic.NEWS : Topic.TROUBLE, level, message, null);
    }

    /** Logs datagrams that were not delivered. */
    public void logLoss(String message) {
        write(Topic.LOSS, Level.WARNING, message, null);
    }

    /** Logs an exception that nobody else will see. */
    public void logError(String message, Throwable error) {
        write(Topic.BUG, Level.ERROR, message, error);
    }

    /** From now on losses go to standard error: the logging system's own shutdown hook may have closed its handlers. */
    public void beginExit() {
        exiting = true;
    }

    /** Waits until what has been logged is written, or the time is up. */
    public void drain(long timeoutNanos) {
        writer.drain(timeoutNanos);
    }

    private synchronized void write(Topic topic, Level level, String message, @Nullable Throwable error) {
        Allowance allowance = allowances.computeIfAbsent(topic, key -> new Allowance());
        if (!allowance.take()) {
            return;
        }
        String line = allowance.annotate(message);
        boolean toStandardError = exiting && topic == Topic.LOSS;
        allowance.unwritten.incrementAndGet();
        writer.execute(() -> {
            allowance.unwritten.decrementAndGet();
            if (toStandardError) {
                System.err.println("rds4j: " + line);
            } else {
                LOGGER.log(level, line, error);
            }
        });
    }

    private static final class Allowance {
        final AtomicInteger unwritten = new AtomicInteger();
        private long windowStartNanos = System.nanoTime();
        private int lines;
        private long leftOut;

        boolean take() {
            long nowNanos = System.nanoTime();
            if (nowNanos - windowStartNanos >= WINDOW_NANOS && unwritten.get() == 0) {
                windowStartNanos = nowNanos;
                lines = 0;
            }
            if (lines == LINES_PER_WINDOW) {
                leftOut++;
                return false;
            }
            lines++;
            return true;
        }

        String annotate(String message) {
            String note = leftOut > 0 ? " (" + leftOut + " such lines were left out before this one)" : "";
            leftOut = 0;
            return message + note + (lines == LINES_PER_WINDOW ? " (further such lines are left out for now)" : "");
        }
    }
}
