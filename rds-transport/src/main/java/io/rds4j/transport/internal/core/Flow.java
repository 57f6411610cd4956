package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Waiters;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Everything that one socket has sent to one address and that has not met its fate. Messages meet it in the order in
 * which they were sent. Expiring, pausing or re-routing a flow touches no other.
 */
public final class Flow {
    private static final long MOVE_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final Engine engine;
    private final Timers timers;
    private final Endpoint endpoint;
    private final Destination destination;
    private final SendQueue backlog;
    private final DeliveryTracker fates = new DeliveryTracker();
    private final Waiters waiters = new Waiters();
    private final Timers.Timer timer;
    private final Backoff backoff;

    /** The route of the numbered messages. It follows {@link #preferred} once there are none. */
    private @Nullable Route route;

    private @Nullable Route preferred;
    private @Nullable String principal;
    private Sideband.@Nullable Client rider;
    private int numbered;

    /** The last message that was given up on this route, and may yet arrive over it. */
    private long abandonedSequence;

    private boolean busy;
    private boolean gapPending;
    private long bytesSinceAckRequest;
    private long progressNanos;
    private long nextDialNanos;
    private Dial.@Nullable Outcome lastDial;
    private volatile @Nullable Failure lastGiveUp;

    /** Whether it stands in its connection's line. */
    boolean inLine;

    Flow(Engine engine, Endpoint endpoint, Destination destination) {
        this.engine = engine;
        this.endpoint = endpoint;
        this.destination = destination;
        timers = engine.timers();
        backlog = new SendQueue(engine, endpoint, engine.newSignal(this::onAppended));
        timer = timers.newTimer(this::review);
        backoff = new Backoff(engine);
        progressNanos = timers.nowNanos();
        timer.armWithin(Limits.IDLE_NANOS);
    }

    /** Any thread may call this. */
    public SendQueue backlog() {
        return backlog;
    }

    /** Any thread may call this. */
    public InetSocketAddress address() {
        return destination.address();
    }

    /** A new object each time the whole backlog is given up, so a blocked sender can tell. For any thread. */
    public @Nullable Failure lastGiveUp() {
        return lastGiveUp;
    }

    /** Those who wait for room. Asking for them tells the flow that someone is about to. */
    public Waiters roomWaiters() {
        hasten();
        if (engine.isSendMemoryTight()) {
            timer.armWithin(Limits.MEMORY_RETRY_NANOS);
        }
        return waiters;
    }

    /** Whether its route has a link. */
    public boolean isUp() {
        return route != null && route.connection().isUp();
    }

    /** What keeps the backlog from moving, in words for an error message. */
    public String describeHoldUp() {
        if (isUp()) {
            return isPaused() ? "its reader is not keeping up" : "it has not acknowledged";
        }
        return lastDial != null ? lastDial.detail() : "it has not answered";
    }

    /** Reports the whole backlog and returns how many datagrams that was. Later sends start afresh. */
    public int giveUp(Failure.Cause cause, String detail) {
        dismissRider(cause, detail);
        boolean transmitted = numbered > 0;
        int datagrams = abandonNumbered(cause, detail);
        Failure failure = new Failure(address(), cause, false, detail);
        for (Message message : backlog.takeAll()) {
            datagrams += report(message, failure);
        }
        lastGiveUp = new Failure(address(), cause, transmitted, detail);
        progressNanos = timers.nowNanos();
        nextDialNanos = 0;
        backoff.reset();
        waiters.wakeAll();
        followRoutes();
        return datagrams;
    }

    public Sideband.@Nullable Client rider() {
        return rider;
    }

    /** Keeps the flow busy on behalf of {@code newRider}, until it is set to null. */
    public void setRider(Sideband.@Nullable Client newRider) {
        rider = newRider;
        if (newRider == null) {
            setBusy(backlog.pendingBytes() > 0);
        } else {
            markBusy();
            proceed();
        }
    }

    /** The destination has answered, so the delivery timeout starts again. */
    public void noteProgress() {
        progressNanos = timers.nowNanos();
        lastDial = null;
        backoff.reset();
    }

    void dismissRider(Failure.Cause cause, String detail) {
        if (rider != null) {
            rider.onGivenUp(new Failure(address(), cause, false, detail));
        }
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    DeliveryTracker fates() {
        return fates;
    }

    int remotePort() {
        return requireNonNull(route).port();
    }

    @Nullable
    Connection connection() {
        return route == null ? null : route.connection();
    }

    /** A ping is for the node, whichever port it names. */
    public boolean isPaused() {
        return route != null
                && endpoint.address().getPort() != Endpoint.PING_PORT
                && route.connection().isPaused(route.port());
    }

    /** Gives the connection its next message, or null if the flow is paused, moving or empty. */
    @Nullable
    Message takeMessage() {
        Message message = route != preferred || isPaused() ? null : backlog.take();
        if (message != null) {
            markBusy();
            message.flow = this;
            message.followsGap |= gapPending;
            gapPending = false;
            numbered++;
        }
        return message;
    }

    /** Whether the message just taken should be acknowledged at once. */
    boolean wantsAckFor(Message message) {
        bytesSinceAckRequest += SendQueue.chargeOf(message);
        boolean awaited = !backlog.leftMore() && (fates.isWatched() || !waiters.isEmpty());
        if (!awaited && bytesSinceAckRequest < endpoint.sendLimitBytes() / 4) {
            return false;
        }
        bytesSinceAckRequest = 0;
        return true;
    }

    void onAcknowledged(Message message) {
        numbered--;
        noteProgress();
        engine.counters().add(Counter.DATAGRAMS_ACKNOWLEDGED, message.datagrams);
        int datagrams = message.datagrams;
        setBusy(backlog.settle(message));
        message.release();
        fates.settle(datagrams, null);
        waiters.wakeAll();
        if (route != preferred) {
            followRoutes();
        }
    }

    /** The peer certainly did not deliver this message. The newest comes back first. */
    void onTakenBack(Message message) {
        numbered--;
        backlog.putBack(message);
    }

    /** The oldest message, just taken back, is more than the peer accepts. */
    public void onTooLarge() {
        Message message = requireNonNull(backlog.take());
        String detail = message.length + " bytes are more than the receiving node accepts: raise its limit";
        report(message, new Failure(address(), Failure.Cause.TOO_LARGE, false, detail));
        waiters.wakeAll();
    }

    /** The connection will never say what became of the numbered messages. The others are safe to send elsewhere. */
    void onPeerLost(String detail) {
        abandonNumbered(Failure.Cause.PEER_LOST, detail);
        waiters.wakeAll();
    }

    /** Leaves the connection a moment to redial by itself. */
    void onLinkDown() {
        nextDialNanos = timers.nowNanos() + backoff.pauseNanos();
        if (busy) {
            timer.armBy(nextDialNanos);
        }
    }

    void onDialEnded(Dial.Outcome outcome) {
        lastDial = outcome;
        // Counted from the end too, or addresses that never answer would keep all the dials that a node allows at once.
        nextDialNanos = Math.max(nextDialNanos, timers.nowNanos() + backoff.pauseNanos());
        if (busy && !isUp() && outcome.isFinal() && endpoint.isLingering()) {
            giveUp(outcome.rejected() ? Failure.Cause.REJECTED : Failure.Cause.CLOSED, outcome.detail());
        }
        proceed();
    }

    /** Someone waits for this flow, so its ack should not be put off. */
    void hasten() {
        if (route != null && isUp()) {
            route.connection().hastenAck();
        }
    }

    /** Whether its destination has shown since {@code nanos} that it is there and taking datagrams. */
    boolean hasRecoveredSince(long nanos) {
        return route != null && isUp() && !isPaused() && route.connection().heardNanos() > nanos;
    }

    void wakeWaiters() {
        waiters.wakeAll();
    }

    void dialNow() {
        nextDialNanos = 0;
        proceed();
    }

    /** Moves to the address's best route, as soon as no message is numbered on the present one. */
    void followRoutes() {
        preferred = destination.routeFor(endpoint.boundIp());
        if (numbered == 0 && route != preferred) {
            if (mayOvertakeAbandoned()) {
                timer.armWithin(MOVE_RETRY_NANOS); // Its ack will not be passed to us.
            } else {
                moveTo(preferred);
            }
        }
        proceed();
    }

    /** Gets the backlog moving: into the connection's line, or towards a dial. */
    void proceed() {
        if (!busy) {
            return;
        }
        if (route != null && isUp()) {
            route.connection().addToLine(this);
            Sideband sideband = rider == null ? null : route.connection().sideband();
            if (rider != null && sideband != null) {
                rider.onReachable(sideband);
            }
        } else if (timers.nowNanos() < nextDialNanos) {
            timer.armBy(nextDialNanos);
        } else if (engine.routes().dial(destination, endpoint.boundIp())) {
            nextDialNanos = timers.nowNanos() + backoff.nextNanos();
        }
    }

    /**
     * The delivery timeout does not run while a live link has paused us, or is just slow. A link that keeps being
     * replaced without ever getting a message through earns no such credit, nor does a peer that may never ack.
     */
    void creditLiveLink() {
        Connection connection = connection();
        boolean onlyRider =
                rider != null && backlog.pendingBytes() == 0; // It is never paused, and is answered piecewise.
        if (connection == null || onlyRider || !connection.isUp()) {
            return;
        }
        boolean lasting = connection.linkAgeNanos() >= engine.limits().deliveryTimeoutNanos() / 2;
        if (isPaused() || (lasting && connection.isKnownToAcknowledge())) {
            progressNanos = Math.max(progressNanos, connection.heardNanos());
        }
    }

    /** Ends a flow whose backlog is closed and empty. */
    void retire() {
        timer.cancel();
        moveTo(null);
        preferred = null;
        engine.routes().detach(this, destination);
        waiters.wakeAll();
    }

    private void onAppended() {
        if (busy || backlog.pendingBytes() > 0) {
            markBusy();
            proceed();
        }
    }

    private void review() {
        if (route != preferred) {
            followRoutes();
        }
        creditLiveLink();
        waiters.wakeAll(); // They may be waiting for memory that others have freed.
        long waitedNanos = timers.nowNanos() - progressNanos;
        long timeoutNanos = engine.limits().deliveryTimeoutNanos();
        if (!busy && waitedNanos < Limits.IDLE_NANOS) {
            timer.armBy(progressNanos + Limits.IDLE_NANOS);
        } else if (!busy) {
            endpoint.onIdle(this, gapPending || fates.hasUntoldFailure());
        } else if (waitedNanos < timeoutNanos) {
            timer.armWithin(Math.min(timeoutNanos - waitedNanos, Limits.IDLE_NANOS));
            proceed();
        } else {
            boolean rejected = !isUp() && lastDial != null && lastDial.rejected();
            timer.armWithin(Math.min(timeoutNanos, Limits.IDLE_NANOS));
            giveUp(
                    rejected ? Failure.Cause.REJECTED : Failure.Cause.TIMED_OUT,
                    "gave up after " + TimeUnit.NANOSECONDS.toMillis(timeoutNanos) + " ms: " + describeHoldUp());
            endpoint.observer().onUnreachable(requireNonNull(lastGiveUp));
        }
    }

    /** Whether the preferred route leads to the same peer, past a message that a live link is still carrying. */
    private boolean mayOvertakeAbandoned() {
        Connection present = connection();
        return present != null
                && present.isUp()
                && present.outbound.isOutstanding(abandonedSequence)
                && preferred != null
                && preferred.connection() != present
                && preferred.connection().hasSamePeerAs(present);
    }

    private void moveTo(@Nullable Route next) {
        if (next == null || next.connection() != connection()) {
            abandonedSequence = 0;
        }
        if (route != null) {
            route.connection().detach(this, busy);
        }
        route = next;
        if (next != null) {
            next.connection().attach(this, busy);
            String previous = principal;
            principal = next.connection().peer().principal();
            if (previous != null && !previous.equals(principal) && (backlog.pendingBytes() > 0 || rider != null)) {
                giveUp(Failure.Cause.REJECTED, "the address passed from " + previous + " to " + principal);
            }
        }
    }

    private int abandonNumbered(Failure.Cause cause, String detail) {
        int datagrams = 0;
        if (numbered > 0) {
            numbered = 0;
            Failure failure = new Failure(address(), cause, true, detail);
            for (Message message : requireNonNull(connection()).removeUnacknowledged(this)) {
                abandonedSequence = message.sequence;
                datagrams += report(message, failure);
            }
        }
        return datagrams;
    }

    private int report(Message message, Failure failure) {
        int datagrams = message.datagrams;
        gapPending = true;
        setBusy(backlog.settle(message));
        engine.counters().add(Counter.DATAGRAMS_UNDELIVERED, datagrams);
        endpoint.observer().onUndelivered(message, failure);
        message.release();
        fates.settle(datagrams, failure);
        return datagrams;
    }

    private void markBusy() {
        if (!busy) {
            setBusy(true);
            progressNanos = timers.nowNanos();
            timer.armWithin(Math.min(engine.limits().deliveryTimeoutNanos(), Limits.IDLE_NANOS));
        }
    }

    private void setBusy(boolean hasBacklog) {
        boolean nowBusy = hasBacklog || rider != null;
        if (busy != nowBusy) {
            busy = nowBusy;
            if (route != null) {
                route.connection().countBusyFlow(nowBusy);
            }
        }
    }
}
