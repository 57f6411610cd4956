package io.rds4j.transport.internal.core;

import java.net.InetAddress;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A socket's interest in a destination: it follows the destination's routes, and dials while there is no link. */
abstract class Follower {
    /** How long a link that broke has to come back, before a refused dial means that the peer has gone. */
    static final long SETTLE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    final Engine engine;
    final Timers timers;
    final Endpoint endpoint;
    final Destination destination;
    final Timers.Timer timer;
    private final Backoff backoff;

    @Nullable
    Route route;

    Dial.@Nullable Outcome lastDial;
    long linkDownNanos;
    private long nextDialNanos;

    Follower(Engine engine, Endpoint endpoint, Destination destination) {
        this.engine = engine;
        this.endpoint = endpoint;
        this.destination = destination;
        timers = engine.timers();
        timer = timers.newTimer(this::review);
        backoff = new Backoff(engine);
    }

    /** Its timer has come. */
    abstract void review();

    /** The destination's routes have changed, or the link of one. */
    abstract void followRoutes();

    /** Its connection will never be resumed. */
    abstract void onPeerLost(String detail);

    /** A dial from its socket's address has ended. */
    abstract void afterDial(Dial.Outcome outcome);

    final @Nullable Connection connection() {
        return route == null ? null : route.connection();
    }

    final boolean hasLink() {
        return route != null && route.connection().isUp();
    }

    final void onDialEnded(Dial.Outcome outcome) {
        lastDial = outcome;
        // Counted from the end too, or addresses that never answer would keep all the dials that a node allows at once.
        nextDialNanos = Math.max(nextDialNanos, timers.nowNanos() + backoff.pauseNanos());
        afterDial(outcome);
    }

    /** Leaves the connection a moment to redial by itself. Returns when that is over. */
    final long noteLinkDown() {
        lastDial = null;
        linkDownNanos = timers.nowNanos();
        nextDialNanos = linkDownNanos + backoff.pauseNanos();
        return nextDialNanos;
    }

    final void noteAnswer() {
        lastDial = null;
        backoff.reset();
    }

    final void skipPause() {
        nextDialNanos = 0;
    }

    /** Looks for a way to the destination, if it is time to. */
    final void seek() {
        InetAddress boundIp = endpoint.boundIp();
        if (timers.nowNanos() < nextDialNanos) {
            timer.armBy(nextDialNanos);
        } else if (!destination.isBeingDialled(boundIp)) {
            nextDialNanos = timers.nowNanos() + backoff.nextNanos();
            Route best = destination.routeFor(boundIp);
            if (best != null && best != route && best.connection().isUp()) {
                followRoutes(); // A full heap may have kept the news from it.
            }
            Routes routes = engine.routes();
            if (!hasLink() && !routes.findSender(destination, boundIp) && !routes.dial(destination, boundIp)) {
                onDialEnded(Dial.Outcome.STRANGER);
            }
        }
    }

    /** Whether a dial has shown that the socket is not where it was. That says nothing of a peer behind NAT. */
    final boolean isDisproved() {
        return lastDial != null
                && lastDial.isFinal()
                && (route == null
                        || (!hasLink() && route.canBeDialled() && timers.nowNanos() - linkDownNanos >= SETTLE_NANOS));
    }

    final void resetBackoff() {
        backoff.reset();
    }
}
