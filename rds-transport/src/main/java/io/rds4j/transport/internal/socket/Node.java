package io.rds4j.transport.internal.socket;

import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Host;
import io.rds4j.transport.internal.core.NodeProfile;
import io.rds4j.transport.internal.dialect.Dialect;
import io.rds4j.transport.internal.dialect.NameResolver;
import io.rds4j.transport.internal.dialect.Settings;
import io.rds4j.transport.internal.dialect.linux.LinuxDialect;
import io.rds4j.transport.internal.dialect.rds4j.Rds4jDialect;
import io.rds4j.transport.internal.fabric.SystemRandom;
import io.rds4j.transport.internal.observe.EventLog;
import io.rds4j.transport.internal.observe.Monitor;
import io.rds4j.transport.internal.observe.NodeSnapshot;
import io.rds4j.transport.internal.runtime.CallerWait;
import io.rds4j.transport.internal.runtime.EngineRunner;
import io.rds4j.transport.internal.runtime.Latch;
import io.rds4j.transport.internal.runtime.Poller;
import io.rds4j.transport.internal.runtime.Threads;
import io.rds4j.transport.internal.runtime.Workers;
import io.rds4j.transport.internal.wire.HandshakeMessage;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A running engine, with the thread, selector and log around it. */
public final class Node {
    private static final AtomicInteger NODES_STARTED = new AtomicInteger();

    private final Workers workers = new Workers();
    private final EventLog log = new EventLog();
    private final Poller poller = new Poller();
    private final Engine engine;
    private final EngineRunner runner;
    private final CallerWait waits;
    private final Dialect dialect;
    private final NameResolver names;
    private final Monitor monitor;
    private final Cleanup cleanup = new Cleanup();

    /** Starts a node. {@code onBroken} hears, in the engine, that it can no longer be trusted. */
    Node(Settings settings, Consumer<Throwable> onBroken) throws IOException {
        try {
            NodeProfile profile = new NodeProfile(settings.name(), NetworkId.read(), HandshakeMessage.NEWEST_VERSION);
            engine = new Engine(profile, settings.limits(), new EngineHost(), new Counters(), SystemRandom.INSTANCE);
            runner = new EngineRunner(engine, poller, "rds4j-node-" + NODES_STARTED.incrementAndGet(), onBroken);
            engine.pool().growOn(workers, runner::wake);
            waits = new CallerWait(runner, engine, settings.busyPoll());
            dialect = settings.transport().isLinux()
                    ? new LinuxDialect(engine, poller, settings)
                    : new Rds4jDialect(engine, poller, workers, settings);
            names = new NameResolver(engine, settings.security().allowList(), workers, dialect);
            monitor = new Monitor(engine, runner, log, settings.name(), cleanup);
            runner.start();
        } catch (RuntimeException | Error noHeapOrNoThread) {
            poller.shutDown();
            throw noHeapOrNoThread;
        }
    }

    /** Whether the calling thread is a virtual one, on which no other thread may depend. */
    public static boolean isCallerVirtual() {
        return Threads.isVirtual();
    }

    /** To be used in the engine. */
    Engine engine() {
        return engine;
    }

    /** To be used in the engine. */
    Dialect dialect() {
        return dialect;
    }

    EngineRunner runner() {
        return runner;
    }

    CallerWait waits() {
        return waits;
    }

    /** Runs {@code action} in the engine once {@code owner}, to which it must not refer, is unreachable. */
    public void whenForgotten(Object owner, Runnable action) {
        cleanup.whenForgotten(owner, action);
    }

    Cleanup cleanup() {
        return cleanup;
    }

    Workers workers() {
        return workers;
    }

    public EventLog log() {
        return log;
    }

    public UUID id() {
        return engine.nodeId();
    }

    /** Any thread may read them, also after the node has stopped. */
    public Counters counters() {
        return engine.counters();
    }

    /** The sockets and connections as they are now. */
    public NodeSnapshot snapshot() {
        return monitor.snapshot();
    }

    /** What keeps the node visible from outside. */
    public Monitor monitor() {
        return monitor;
    }

    /** Drops every link, those in the making too. */
    public void resetLinks() {
        String reason = "the links were reset";
        runner.run(() -> {
            dialect.abortSetups(reason);
            engine.connections().forEach(connection -> connection.resetLink(reason));
        });
    }

    /** Says goodbye to the peers, waits up to {@code graceNanos} for their replies, and frees everything. */
    void stop(long graceNanos) {
        Latch parted = new Latch();
        runner.run(() -> {
            dialect.abortSetups("the node is closing");
            engine.shutDown(parted::open);
        });
        waits.await(parted, graceNanos, false);
        runner.stop();
        runner.run(() -> {
            dropLinks("the node has closed");
            dialect.close();
        });
        engine.pool().trim();
        poller.shutDown();
        monitor.close();
    }

    private void dropLinks(String reason) {
        dialect.abortSetups(reason);
        engine.connections().forEach(connection -> connection.dropLink(reason));
    }

    private final class EngineHost implements Host {
        @Override
        public void dial(Dial dial) {
            if (dial.address().isUnresolved()) {
                names.dial(dial);
            } else {
                dialect.dial(dial);
            }
        }

        @Override
        public void wake() {
            runner.wake();
        }

        @Override
        public boolean isEngineThread() {
            return runner == null || runner.isEngineThread();
        }

        @Override
        public void log(Level level, String message) {
            log.log(level, message);
        }

        @Override
        public void onInternalError(Throwable error) {
            log.logError("Unexpected error in rds4j, which carries on. Please report it", error);
        }
    }
}
