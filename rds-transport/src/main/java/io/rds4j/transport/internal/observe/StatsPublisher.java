package io.rds4j.transport.internal.observe;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.stats.internal.StatsDirectory;
import io.rds4j.stats.internal.StatsFile;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.runtime.Callbacks;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a node's file up to date for {@code rds info}. Once a second the engine checks whether anything has changed, at
 * a cost that does not grow with its peers. Only then are the tables collected and written, on a borrowed thread.
 */
public final class StatsPublisher {
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** One of these moves when a table changes. The probes of an idle link move none. */
    private static final Counter[] SIGNS_OF_CHANGE = {
        Counter.MESSAGES_SENT,
        Counter.MESSAGES_RECEIVED,
        Counter.DATAGRAMS_ACKNOWLEDGED,
        Counter.DATAGRAMS_UNDELIVERED,
        Counter.PORTS_PAUSED,
        Counter.CONGESTION_MAPS_SENT,
        Counter.CONGESTION_MAPS_RECEIVED,
        Counter.DIALS,
        Counter.CONNECTIONS_OPENED,
        Counter.CONNECTIONS_CLOSED,
        Counter.LINKS_OPENED,
        Counter.LINKS_LOST
    };

    private static final AtomicReference<Path> LAST_SWEPT = new AtomicReference<>();

    private final EventLog log;
    private final Path directory = StatsDirectory.configured();
    private final @Nullable StatsFile file;
    private final Counters counters;

    /** Without a file the node works all the same, with counters that only its own process can see. */
    public StatsPublisher(EventLog log) {
        this.log = log;
        StatsFile created = null;
        try {
            created = StatsFile.create(directory);
        } catch (IOException | UnsupportedOperationException failure) {
            logUnusable("will not see", failure);
        }
        file = created;
        counters = created == null ? new Counters() : created.counters();
    }

    /** Removes the file. The counters stay usable. */
    public void withdraw() {
        if (file != null) {
            file.close();
        }
    }

    public Counters counters() {
        return counters;
    }

    /** To be called before the loop starts. */
    public void start(Engine engine, SnapshotCollector collector) {
        if (file != null) {
            new Updates(file, engine, collector).start();
        }
    }

    private void logUnusable(String consequence, Exception failure) {
        log.log(
                Level.INFO,
                "rds info " + consequence + " this node, which cannot write to " + directory + " (" + failure
                        + "): make room there, or set -D" + StatsDirectory.PROPERTY);
    }

    private final class Updates {
        private final StatsFile file;
        private final Engine engine;
        private final SnapshotCollector collector;
        private final Timers.Timer timer;
        private final Executor background = new Callbacks();
        private long lastFingerprint;
        private volatile boolean publishing;
        private volatile boolean failing;

        Updates(StatsFile file, Engine engine, SnapshotCollector collector) {
            this.file = file;
            this.engine = engine;
            this.collector = collector;
            timer = engine.timers().newTimer(this::review);
        }

        void start() {
            timer.armWithin(PERIOD_NANOS / 4);
            if (!directory.equals(LAST_SWEPT.getAndSet(directory))) {
                background.execute(this::sweep);
            }
        }

        private void review() {
            timer.armWithin(PERIOD_NANOS);
            file.markRunning();
            if (publishing) {
                return;
            }
            long fingerprint = fingerprint();
            // A paused backlog grows without moving any counter.
            if (fingerprint != lastFingerprint || failing || engine.sendBudget().usedBytes() > 0) {
                lastFingerprint = fingerprint;
                publishing = true;
                background.execute(this::publish);
            }
        }

        private long fingerprint() {
            long hash = 1 + engine.receiveBudget().usedBytes();
            for (Counter counter : SIGNS_OF_CHANGE) {
                hash = 1_000_003 * hash + counters.get(counter);
            }
            for (Endpoint endpoint : engine.endpoints()) {
                hash = 1_000_003 * hash + endpoint.address().hashCode();
                hash = 1_000_003 * hash + Objects.hashCode(endpoint.inbox().onlySource());
                hash = 1_000_003 * hash + endpoint.sendLimitBytes();
                hash = 1_000_003 * hash + endpoint.inbox().limitBytes();
            }
            return hash;
        }

        private void publish() {
            try {
                file.publish(SnapshotTables.of(collector.collect()));
                failing = false;
            } catch (IOException failure) {
                if (!failing) {
                    logUnusable("shows old tables for", failure);
                }
                failing = true;
            } finally {
                publishing = false;
            }
        }

        private void sweep() {
            try {
                file.sweep();
            } catch (IOException ignored) {
                // This node has closed already. The next one to start, or rds info, will sweep.
                LAST_SWEPT.set(null);
            }
        }
    }
}
