package io.rds4j.transport.internal.dialect.rds4j;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.core.Backoff;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.Route;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.dialect.LinkWatchdog;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** What a connection does as time passes: probes a quiet link, replaces a silent one, redials, retires and expires. */
final class Rds4jSupervisor {
    /** A link that lasted this long counts as a success even if it carried nothing. */
    private static final long STEADY_LINK_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Engine engine;
    private final Rds4jConnection connection;
    private final Limits limits;
    private final Timers timers;
    private final Timers.Timer timer;
    private final Backoff backoff;
    private final LinkWatchdog watchdog;
    private final boolean opener;
    private long usedNanos;

    /** When to forget the connection, while it has no link or is parting. */
    private long expiryNanos;

    private int redials;
    private boolean stopped;

    Rds4jSupervisor(Engine engine, Rds4jConnection connection) {
        this.engine = engine;
        this.connection = connection;
        limits = engine.limits();
        timers = engine.timers();
        timer = timers.newTimer(this::review);
        backoff = new Backoff(engine);
        watchdog = new LinkWatchdog(engine);
        opener = connection.identity().opening() != null;
        usedNanos = timers.nowNanos();
        expiryNanos = usedNanos + limits.retentionNanos();
        timer.armWithin(limits.handshakeNanos());
    }

    void onLinkUp() {
        onAwaitingPeer();
    }

    void onLinkDown() {
        expiryNanos = timers.nowNanos() + limits.retentionNanos();
        if (connection.linkAgeNanos() >= STEADY_LINK_NANOS) {
            backoff.reset();
        }
        timer.armWithin(backoff.isFresh() ? 0 : backoff.pauseNanos());
    }

    /** A message has been delivered, in either direction. */
    void onProgress() {
        usedNanos = timers.nowNanos();
        backoff.reset();
    }

    void onMessageArriving() {
        usedNanos = timers.nowNanos();
        onAwaitingPeer();
    }

    void onAwaitingPeer() {
        if (!stopped) {
            timer.armWithin(limits.heartbeatNanos());
        }
    }

    void onParting() {
        expiryNanos = timers.nowNanos() + limits.silenceNanos();
        timer.armBy(expiryNanos);
    }

    void stop() {
        stopped = true;
        timer.cancel();
    }

    private void review() {
        if (connection.isUp() && !connection.isParting()) {
            watchLink();
        } else if (timers.nowNanos() >= expiryNanos) {
            connection.forget("the peer did not come back");
        } else {
            timer.armBy(expiryNanos);
            if (opener && !connection.isParting() && !connection.routes().isEmpty()) {
                redial();
            }
        }
    }

    private void watchLink() {
        long now = timers.nowNanos();
        if (connection.inbound.isUnderWay() && now - usedNanos >= limits.retentionNanos()) {
            // It still answers probes, but it holds memory for a message that it does not finish.
            connection.dropLink("the peer stopped in the middle of a message");
        } else if (watchdog.awaitsAnswer(connection.heardNanos())) {
            watchdog.enforce(connection, timer);
        } else if (isSpare() && now - usedNanos >= Limits.IDLE_NANOS) {
            engine.host().log(Level.DEBUG, "Link to " + connection + " is down: it is idle, and no longer needed");
            connection.shutDown();
        } else if (now < nextProbeNanos()) {
            timer.armBy(nextProbeNanos());
        } else {
            watchdog.onAsked();
            connection.requestAck();
            timer.armWithin(limits.heartbeatNanos());
        }
    }

    /** Only the opener retires a connection: it can dial again, and it knows whether anyone may need a way back. */
    private boolean isSpare() {
        return opener && !connection.awaitsPeer() && !connection.carriesOpenPorts();
    }

    private long nextProbeNanos() {
        if (connection.awaitsPeer()) {
            return connection.heardNanos() + limits.heartbeatNanos();
        }
        // The opener's probes serve both ends. Rounding lets a node with many idle peers wake once for them all.
        long dueNanos = connection.heardNanos() + limits.idleProbeNanos() * (opener ? 1 : 2);
        return dueNanos - dueNanos % limits.heartbeatNanos() + limits.heartbeatNanos();
    }

    /** The opener redials even with nothing to send: behind NAT nobody else can. */
    private void redial() {
        timer.armWithin(backoff.nextNanos());
        if (!connection.identity().hasAttempt()) {
            List<Route> called =
                    connection.routes().stream().filter(route -> route.called).toList();
            List<Route> choices = called.isEmpty() ? List.copyOf(connection.routes()) : called;
            Route route = choices.get(Math.floorMod(redials++, choices.size()));
            engine.routes()
                    .dial(
                            route.destination(),
                            requireNonNull(connection.identity().opening()).boundIp());
        }
    }
}
