package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Finds out whether a socket is bound at a destination and its node answers, and tells each change. */
public final class PeerWatch extends Follower {
    /** How long a peer that we cannot dial has to bring its link back. */
    private static final long RETURN_NANOS = TimeUnit.MILLISECONDS.toNanos(150);

    private static final long RESUME_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final UUID NO_NODE = new UUID(0, 0);

    /** Told in the engine, so it must be quick. If it throws it is told again. */
    public interface Observer {
        void onChange(boolean up, UUID node, String nodeName, String detail);
    }

    private final Observer observer;
    private boolean told;
    private boolean up;
    private boolean closed;

    // Who was up last.
    private UUID node = NO_NODE;
    private String nodeName = "";
    private int socketId;

    /** Whether a dial was refused or timed out beside a link that worked, as it does for a peer behind a firewall. */
    private boolean undiallable;

    private long checkedNanos;

    /** When to dial although there is a link, or {@link Timers#NEVER}. */
    private long checkNanos;

    PeerWatch(Engine engine, Endpoint endpoint, Destination destination, Observer observer) {
        super(engine, endpoint, destination);
        this.observer = observer;
        linkDownNanos = timers.nowNanos();
    }

    /** Tells no more. */
    public void close() {
        if (!closed) {
            moveTo(null);
            closed = true;
            timer.cancel();
            endpoint.forget(this);
            engine.routes().detach(this);
        }
    }

    /** The peer has said which socket has the port now. */
    void onPortState(int boundSocketId) {
        boolean meant = destination.socketId() == 0 || destination.socketId() == boundSocketId;
        if (boundSocketId == 0 || !meant || (up && socketId != 0 && boundSocketId != socketId)) {
            tellDown("the socket has closed");
        }
        if (boundSocketId != 0 && meant) {
            tellUp(boundSocketId);
        }
    }

    void onLinkDown() {
        timer.armBy(noteLinkDown());
    }

    @Override
    void followRoutes() {
        if (!closed) {
            timer.armWithin(0); // Later, as a route that ends is often followed at once by another.
        }
    }

    @Override
    void onPeerLost(String detail) {
        followRoutes();
    }

    @Override
    void afterDial(Dial.Outcome outcome) {
        boolean timedOut = timers.nowNanos() - checkedNanos >= engine.limits().handshakeNanos();
        undiallable = !outcome.isAnswer() && (undiallable || (hasLink() && (outcome.isFinal() || timedOut)));
        if (route != null && route.called && hasLink() && isApproximate() && outcome.isFinal()) {
            engine.routes().remove(route);
        }
        followRoutes();
    }

    @Override
    void review() {
        Route best = destination.routeFor(endpoint.boundIp());
        if (up && (best == null || !best.connection().peer().node().equals(node))) {
            tellDown(best == null ? "the socket or its node has closed" : "another node has taken over the address");
        }
        if (best != route) {
            moveTo(best);
        }
        if (route != null && hasLink()) {
            reviewLink(route);
        } else {
            reviewAbsence();
            seek();
        }
    }

    /** One dial tells whether the peer can be dialled at all. With wire version 1, only dials tell that a port is open. */
    private void reviewLink(Route live) {
        if (isApproximate()) {
            tellUp(0);
        }
        if (timers.nowNanos() >= checkNanos) {
            if (!live.called || (isApproximate() && checkNanos > 0)) {
                engine.routes().dial(destination, endpoint.boundIp());
            }
            checkedNanos = timers.nowNanos();
            checkNanos = isApproximate() ? timers.nowNanos() + engine.limits().heartbeatNanos() : Timers.NEVER;
        }
        timer.armBy(checkNanos);
    }

    private void reviewAbsence() {
        if (told && !up) {
            return;
        }
        long downNanos = timers.nowNanos() - linkDownNanos;
        boolean dialTells = route == null || route.called || (route.canBeDialled() && !undiallable);
        long graceNanos = dialTells ? engine.limits().silenceNanos() / 2 : RETURN_NANOS;
        boolean resuming = route != null && route.connection().isResuming();
        if (lastDial != null && !lastDial.isAnswer() && (route == null || (isDisproved() && !resuming))) {
            tellDown(lastDial.detail());
        } else if (downNanos >= Math.max(graceNanos, resuming ? engine.limits().silenceNanos() / 2 : 0)) {
            tellDown(route == null ? "it has not answered" : "its link broke, and has not come back");
        } else if (downNanos < SETTLE_NANOS) {
            timer.armBy(linkDownNanos + SETTLE_NANOS);
        } else {
            timer.armBy(Math.max(linkDownNanos + graceNanos, timers.nowNanos() + (resuming ? RESUME_RETRY_NANOS : 0)));
        }
    }

    private boolean isApproximate() {
        return !requireNonNull(connection()).profile().takesPieces();
    }

    private void moveTo(@Nullable Route next) {
        if (route != null) {
            route.connection().news().remove(this, route.port());
            route = null;
        }
        if (next != null) {
            next.connection().news().add(this, next.port());
            route = next;
            checkNanos = 0;
            undiallable = false;
            lastDial = null;
            linkDownNanos = timers.nowNanos();
        }
    }

    private void tellUp(int boundSocketId) {
        Connection connection = requireNonNull(connection());
        if (!up) {
            String detail = "it answers over " + connection.transport();
            observer.onChange(
                    true, connection.peer().node(), connection.profile().name(), detail);
            told = true;
            up = true;
            node = connection.peer().node();
            nodeName = connection.profile().name();
        }
        socketId = boundSocketId;
        noteAnswer();
    }

    private void tellDown(String detail) {
        if (up || !told) {
            observer.onChange(false, node, nodeName, detail);
            told = true;
            up = false;
        }
    }
}
