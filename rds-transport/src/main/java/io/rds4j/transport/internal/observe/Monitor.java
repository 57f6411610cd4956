package io.rds4j.transport.internal.observe;

import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.runtime.Callbacks;
import io.rds4j.transport.internal.runtime.EngineRunner;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a node visible. Once a second a worker makes a round: it checks whether anything has changed, at a cost that
 * does not grow with the peers, and only then collects a snapshot for the stats file and the subscribers. What one
 * round cannot do, the next does. Thread-safe.
 */
public final class Monitor {
    /** Nothing here is loaded or opened before this, so that a new JVM's first datagrams do not compete with it. */
    private static final long FIRST_ROUND_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** Not a setting: the benchmark lengthens it for the 10,000 nodes that stand in for other machines. */
    private static final long PERIOD_NANOS =
            TimeUnit.SECONDS.toNanos(Long.getLong("io.rds4j.internal.housekeepingSeconds", 1));

    /** In a JVM with more nodes than this, they take turns, so that watching them does not take its processors. */
    private static final int MAX_ROUNDS_PER_PERIOD = 50;

    private static final AtomicInteger OPEN_NODES = new AtomicInteger();

    private final EventLog log;
    private final Runnable onTick;
    private final SnapshotCollector collector;
    private final StatsPublisher publisher;
    private final Timers.Timer timer;
    private final Callbacks worker = new Callbacks();
    private final List<Subscriber> subscribers = new CopyOnWriteArrayList<>();
    private final Queue<Runnable> deferred = new ConcurrentLinkedQueue<>();
    private volatile @Nullable Supplier<Configuration> configuration;
    private volatile boolean inRound;

    // The worker's own.
    private boolean hasMadeRound;
    private int shownSubscribers;
    private long shownFingerprint;
    private @Nullable Configuration shownConfiguration;

    /** Called on the monitor's worker, one call at a time. */
    public interface Subscriber {
        void onSnapshot(NodeSnapshot snapshot);

        default void onClosed() {}
    }

    /** To be made before the engine starts to run. The engine runs {@code onTick} once per round. */
    public Monitor(Engine engine, EngineRunner runner, EventLog log, String name, Runnable onTick) {
        this.onTick = onTick;
        this.log = log;
        collector = new SnapshotCollector(engine, runner, name);
        publisher = new StatsPublisher(engine.counters(), runner, log);
        timer = engine.timers().newTimer(new Tick());
        timer.armWithin(FIRST_ROUND_NANOS);
        OPEN_NODES.incrementAndGet();
    }

    /** The sockets and connections as they are now. To be called without the engine's lock. */
    public NodeSnapshot snapshot() {
        return collector.collect();
    }

    /** Says where {@code rds info}'s settings come from. It is asked in every round, and may read files. */
    public void describe(Supplier<Configuration> current) {
        configuration = current;
    }

    /** From the next round on, passes on a snapshot whenever something has changed. */
    public void subscribe(Subscriber subscriber) {
        subscribers.add(subscriber);
    }

    /** Runs a slow task that a short program can do without, after the next round. */
    public void defer(Runnable task) {
        deferred.add(task);
    }

    /** The JVM has begun to exit. The node stays visible to the end, and then leaves no file. */
    public void beginExit() {
        log.beginExit();
        publisher.beginExit();
    }

    /** Removes the stats file and the meters of a node that has stopped. Snapshots can still be taken. */
    public void close() {
        publisher.close();
        if (!subscribers.isEmpty()) {
            worker.execute(() -> tell(subscribers, Subscriber::onClosed));
            worker.drain(PERIOD_NANOS); // A successor may be about to register the same meters.
        }
        OPEN_NODES.decrementAndGet();
    }

    private void makeRound() {
        try {
            if (hasMadeRound || !Descriptors.areExhausted()) {
                hasMadeRound = true;
                log.catchUp();
                showChanges();
                startDeferred();
            }
        } catch (OutOfMemoryError shortage) {
            // Nothing was marked as shown, so the next round does it.
        } finally {
            inRound = false;
        }
    }

    private void showChanges() {
        Supplier<Configuration> source = configuration;
        Configuration current = source == null ? new Configuration(List.of(), null) : source.get();
        long fingerprint = collector.fingerprint();
        boolean fileIsBehind = publisher.keepFile();
        List<Subscriber> audience = List.copyOf(subscribers);
        if (fileIsBehind
                || fingerprint != shownFingerprint
                || audience.size() != shownSubscribers
                || !current.equals(shownConfiguration)) {
            NodeSnapshot snapshot = snapshot();
            publisher.publish(SnapshotTables.of(snapshot, current));
            tell(audience, subscriber -> subscriber.onSnapshot(snapshot));
            shownSubscribers = audience.size();
            shownFingerprint = fingerprint;
            shownConfiguration = current;
        }
    }

    private void startDeferred() {
        if (!deferred.isEmpty() && !Descriptors.areExhausted()) {
            new Callbacks().execute(deferred.element()); // On a worker of its own, or it would hold up the rounds.
            deferred.remove();
        }
    }

    private void tell(List<Subscriber> audience, Consumer<Subscriber> news) {
        for (Subscriber subscriber : audience) {
            try {
                news.accept(subscriber);
            } catch (RuntimeException thrown) {
                log.logError("A node's meters could not be updated", thrown);
            }
        }
    }

    /** Runs in the engine, so that a node whose engine is stuck shows as hung. */
    private final class Tick implements Runnable {
        private int ticksSinceRound;

        @Override
        public void run() {
            timer.armWithin(PERIOD_NANOS);
            publisher.markRunning();
            if (!inRound && ++ticksSinceRound * MAX_ROUNDS_PER_PERIOD >= OPEN_NODES.get()) {
                ticksSinceRound = 0;
                inRound = true;
                try {
                    worker.execute(Monitor.this::makeRound);
                } catch (OutOfMemoryError noHeapOrNoThread) {
                    inRound = false;
                }
            }
            onTick.run();
        }
    }
}
