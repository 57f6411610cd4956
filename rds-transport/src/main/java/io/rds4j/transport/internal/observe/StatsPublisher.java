package io.rds4j.transport.internal.observe;

import io.rds4j.stats.internal.Counters;
import io.rds4j.stats.internal.StatsDirectory;
import io.rds4j.stats.internal.StatsFile;
import io.rds4j.stats.internal.Table;
import io.rds4j.transport.internal.runtime.EngineRunner;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a file for {@code rds info} in place for as long as its node lives. Without one the node works all the same,
 * with counters that only its own process can see. Only {@link #markRunning} may be called in the engine.
 */
final class StatsPublisher {
    private static final AtomicReference<Path> LAST_SWEPT = new AtomicReference<>();

    private final Path directory = StatsDirectory.configured();
    private final Counters counters;
    private final EngineRunner runner;
    private final EventLog log;
    private volatile @Nullable StatsFile file;
    private boolean behind;
    private boolean failing;
    private boolean exiting;
    private boolean closed;

    StatsPublisher(Counters counters, EngineRunner runner, EventLog log) {
        this.counters = counters;
        this.runner = runner;
        this.log = log;
    }

    void markRunning() {
        StatsFile current = file;
        if (current != null) {
            current.markRunning();
        }
    }

    /** Makes the file if there is none, as after a cleaner's visit, and tells whether it lacks the latest tables. */
    synchronized boolean keepFile() {
        StatsFile old = file;
        if (!closed && (old == null || old.isRemoved())) {
            try {
                if (old != null) {
                    Files.createDirectories(directory); // Cleaners take the directories that they have emptied, too.
                }
                replace(old, StatsFile.create(directory));
            } catch (IOException | UnsupportedOperationException failure) {
                onFailure("will not see", failure);
                return false;
            }
        }
        return behind;
    }

    synchronized void publish(List<Table> tables) {
        StatsFile current = file;
        if (current != null && !current.isRemoved()) {
            behind = true;
            try {
                current.publish(tables);
                behind = false;
                failing = false;
                sweepOnce(current);
            } catch (IOException failure) {
                onFailure("shows old tables for", failure);
            }
        }
    }

    synchronized void beginExit() {
        exiting = true;
        StatsFile current = file;
        if (current != null) {
            current.removeAtExit();
        }
    }

    synchronized void close() {
        closed = true;
        StatsFile current = file;
        if (current != null) {
            current.close();
        }
    }

    private void replace(@Nullable StatsFile old, StatsFile fresh) {
        try {
            if (exiting) {
                fresh.removeAtExit();
            }
            runner.run(() -> fresh.takeIn(counters));
        } catch (OutOfMemoryError shortage) {
            fresh.close();
            throw shortage;
        }
        file = fresh;
        behind = true;
        if (old != null) {
            old.close();
        }
    }

    /** A directory is looked through by the first node of a process that uses it, and not by each. */
    private void sweepOnce(StatsFile current) {
        if (!directory.equals(LAST_SWEPT.getAndSet(directory))) {
            try {
                current.sweep();
            } catch (IOException ignored) {
                // The next process to start a node, or rds info, will sweep.
            }
        }
    }

    private void onFailure(String consequence, Exception failure) {
        if (!failing) {
            Object why = failure instanceof FileSystemException told && told.getReason() != null
                    ? told.getReason()
                    : failure;
            log.log(
                    Level.INFO,
                    "rds info " + consequence + " this node, which cannot write to " + directory + " (" + why
                            + "): remove the cause, or set -D" + StatsDirectory.PROPERTY);
        }
        failing = true;
    }
}
