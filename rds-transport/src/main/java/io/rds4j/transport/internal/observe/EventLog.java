package io.rds4j.transport.internal.observe;

import io.rds4j.transport.internal.runtime.Callbacks;
import java.lang.System.Logger.Level;
import java.time.ZoneId;
import java.time.zone.ZoneRules;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A node's log: rate-limited, and written on another thread, since a log handler may block or even send. The logging
 * system is slow to start, so in a node's first moments only a warning or worse starts it, and lesser lines wait.
 */
public final class EventLog {
    private static final int LINES_PER_WINDOW = 50;
    private static final long WINDOW_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** Not in a holder class, which a shortage of heap during its initialisation would break for good. */
    private static volatile System.@Nullable Logger logger;

    private final Callbacks writer = new Callbacks();
    private final Queue<Line> unwritten = new ConcurrentLinkedQueue<>();
    private final Map<Topic, Allowance> allowances = new HashMap<>();
    private volatile boolean started;
    private volatile boolean exiting;

    /** Each has its own allowance, so that a flood of one kind cannot hide a loss. */
    private enum Topic {
        DETAIL,
        NEWS,
        TROUBLE,
        LOSS,
        BUG
    }

    private record Line(
            Topic topic, Level level, String text, @Nullable Throwable error) {}

    /** Logs something about links or peers. */
    public void log(Level level, String message) {
        Topic topic = isWarning(level) ? Topic.TROUBLE : level == Level.INFO ? Topic.NEWS : Topic.DETAIL;
        add(topic, level, message, null);
    }

    /** Logs datagrams that were not delivered. */
    public void logLoss(String message) {
        add(Topic.LOSS, Level.WARNING, message, null);
    }

    /** Logs an exception that nobody else will see. */
    public void logError(String message, Throwable error) {
        add(Topic.BUG, Level.ERROR, message, error);
    }

    /** Waits until what has been logged is written, or the time is up. */
    public void drain(long timeoutNanos) {
        startWriting();
        writer.drain(timeoutNanos);
    }

    /** From now on losses go to standard error: the logging system's own shutdown hook may have closed its handlers. */
    void beginExit() {
        exiting = true;
    }

    /** Starts the logging system while that is possible, and has the lines written that waited or met a shortage. */
    void catchUp() {
        started = true;
        startWriting();
        System.Logger unused = logger();
    }

    private synchronized void add(Topic topic, Level level, String message, @Nullable Throwable error) {
        Allowance allowance = allowances.get(topic);
        if (allowance == null) {
            allowance = new Allowance();
            allowances.put(topic, allowance);
        }
        if (allowance.take(unwritten.isEmpty())) {
            unwritten.add(new Line(topic, level, allowance.annotate(message), error));
            if (started || isWarning(level)) {
                startWriting();
            }
        }
    }

    private void startWriting() {
        try {
            if (!unwritten.isEmpty()) {
                writer.execute(this::writeAll);
            }
        } catch (OutOfMemoryError noHeapOrNoThread) {
            // The lines wait for the next catchUp.
        }
    }

    private void writeAll() {
        for (Line line; (line = unwritten.peek()) != null; unwritten.remove()) {
            try {
                write(line);
            } catch (OutOfMemoryError shortage) {
                return; // The line waits for the next catchUp.
            } catch (Throwable fromAHandler) {
                unwritten.remove();
                throw fromAHandler;
            }
        }
    }

    private void write(Line line) {
        System.Logger usable = exiting && line.topic == Topic.LOSS ? null : logger();
        if (usable != null) {
            usable.log(line.level, escape(line.text), line.error);
        } else if (isWarning(line.level)) {
            System.err.println("rds4j: " + escape(line.error == null ? line.text : line.text + ": " + line.error));
        }
    }

    /** Null while it cannot be started safely. */
    private static System.@Nullable Logger logger() {
        if (logger == null && !Descriptors.areExhausted()) {
            ZoneRules unused = ZoneId.systemDefault().getRules(); // A line's time stamp will need the zone files.
            logger = System.getLogger("io.rds4j");
        }
        return logger;
    }

    private static boolean isWarning(Level level) {
        return level.compareTo(Level.WARNING) >= 0;
    }

    /** A line may quote a peer, who must not be able to forge another line or to steer a terminal. */
    private static String escape(String text) {
        StringBuilder escaped = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char next = text.charAt(i);
            switch (Character.getType(next)) {
                case Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR ->
                    escaped.append('\\').append('u').append(HexFormat.of().toHexDigits(next));
                default -> escaped.append(next);
            }
        }
        return escaped.toString();
    }

    private static final class Allowance {
        private long windowStartNanos = System.nanoTime();
        private int lines;
        private long leftOut;

        /** No new window opens while a handler is stuck, which bounds the lines that wait for it. */
        boolean take(boolean allWritten) {
            long nowNanos = System.nanoTime();
            if (nowNanos - windowStartNanos >= WINDOW_NANOS && allWritten) {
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
