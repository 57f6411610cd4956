package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.cong.internal.Budget;
import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.Peer;
import io.rds4j.transport.internal.queue.SendQueue;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.queue.Ticket;
import io.rds4j.transport.internal.queue.Waiters;
import io.rds4j.transport.internal.wire.Kind;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Everything that one socket has sent to one destination and that has not met its fate. Expiring, pausing or re-routing
 * a flow touches no other.
 */
public final class Flow extends Follower {

    private static final long MOVE_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** What a backlog is waiting for. */
    public enum Wait {
        NOTHING,
        /** Its reader, to make room. */
        ROOM,
        /** A link, or acks over it. */
        LINK,
        /** The node's memory, which other flows hold. */
        BUFFERS
    }

    private final SendQueue backlog;
    private final FlowCursor cursor;
    private final Admission admission;
    private final DeliveryTracker fates;
    private final Losses losses;

    /** The destination's best route. The flow moves there once nothing is unacknowledged on its present one. */
    private @Nullable Route preferred;

    private @Nullable Peer lastPeer;
    private Sideband.@Nullable Client rider;

    private boolean busy;
    private long bytesSinceAckRequest;
    private long progressNanos;
    private long oldestSinceNanos;

    private volatile @Nullable Failure lastGiveUp;

    Flow(Engine engine, Endpoint endpoint, Destination destination) {
        super(engine, endpoint, destination);
        Budget.Account account = engine.sendBudget().newAccount();
        backlog = new SendQueue(
                engine.pool(),
                account,
                engine.newSignal(this::onSignalled),
                endpoint.sendLimitBytes(),
                engine.limits().packing());
        cursor = new FlowCursor(this, backlog);
        admission = new Admission(this, backlog, cursor, account);
        fates = new DeliveryTracker(backlog);
        losses = new Losses(this, backlog, cursor, fates);
        progressNanos = timers.nowNanos();
    }

    /** Any thread may call this. */
    public SendQueue backlog() {
        return backlog;
    }

    /** Any thread may call this. */
    public Target target() {
        return destination.target();
    }

    /** Any thread may call this. */
    public InetSocketAddress address() {
        return destination.target().address();
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    /** A new object each time the whole backlog is given up. For any thread. */
    public @Nullable Failure lastGiveUp() {
        return lastGiveUp;
    }

    /** Those who want to know of room. Asking for them tells the flow that someone is about to wait. */
    public Waiters roomWaiters() {
        hasten();
        return admission.observers();
    }

    /** Whether its route has a link. */
    public boolean isUp() {
        return hasLink();
    }

    /** Whether the receiving socket has said that it is full. */
    public boolean isPaused() {
        return cursor.isHeldBack() || isPortPaused();
    }

    public Wait waitsFor() {
        if (!busy) {
            return Wait.NOTHING;
        } else if (isUp() && isPaused()) {
            return Wait.ROOM;
        }
        return isUp() && admission.isStarved() ? Wait.BUFFERS : Wait.LINK;
    }

    /** What keeps the backlog from moving, in words for an error message. */
    public String describeHoldUp() {
        return switch (waitsFor()) {
            case ROOM -> "its reader is not keeping up";
            case BUFFERS -> "other destinations hold the node's buffers";
            case LINK, NOTHING ->
                isUp() ? "it has not acknowledged" : lastDial != null ? lastDial.detail() : "it has not answered";
        };
    }

    /** How long the oldest datagram of the backlog has been the oldest, or 0 if there is none. */
    public long backlogAgeNanos() {
        return busy ? timers.nowNanos() - oldestSinceNanos : 0;
    }

    /** How long an ack has lately taken on its connection, or 0 if that is not known. */
    public long roundTripNanos() {
        return route == null ? 0 : route.connection().outbound.roundTripNanos();
    }

    public LossCounts undelivered() {
        return losses.counts;
    }

    /** Reports the whole backlog and returns how many datagrams that was. Later sends start afresh. */
    public int giveUp(Failure.Cause cause, String detail) {
        assert engine.isOwned();
        Failure unsent = new Failure(address(), cause, false, detail);
        Failure sent = new Failure(address(), cause, true, detail);
        List<Ticket> waiting = backlog.waitingSends();
        dismissRider(cause, detail);
        Failure whole = backlog.oldest(cursor.lastLeftOrdinal()) != null ? sent : unsent;
        int datagrams = losses.reportUpTo(backlog.lastPromisedOrdinal(), unsent, sent);
        lastGiveUp = whole;
        datagrams += losses.reportWaiting(waiting, unsent, whole);
        backlog.endStarvation();
        progressNanos = timers.nowNanos();
        skipPause();
        resetBackoff();
        afterLoss();
        followRoutes();
        return datagrams;
    }

    /** Takes back a send whose fate is untold, unless it has left, and tells whether it did. Nobody else is told. */
    public boolean withdraw(Ticket ticket) {
        boolean withdrawn = losses.withdraw(ticket);
        if (withdrawn) {
            afterLoss();
            proceed();
        }
        return withdrawn;
    }

    /** Accepts a rider's datagram if there is room, and if it will leave over {@code connection}. */
    public boolean appendIfOn(Connection connection, Ticket ticket) {
        boolean accepted = connection == connection()
                && !isMoving()
                && backlog.append(ticket).isAccepted();
        if (accepted) {
            connection.addToLine(cursor);
        }
        return accepted;
    }

    /** Gives up a datagram that has a ticket, even one that has left. It is never sent again. */
    public void retract(Message message) {
        losses.discard(
                message, new Failure(address(), Failure.Cause.CANCELLED, cursor.hasLeft(message), "it was taken back"));
        afterLoss();
    }

    public Sideband.@Nullable Client rider() {
        return rider;
    }

    /** Keeps the flow busy on behalf of {@code newRider}, until it is set to null. */
    public void setRider(Sideband.@Nullable Client newRider) {
        rider = newRider;
        if (newRider == null) {
            noteIfIdle(backlog.pendingBytes() > 0);
        } else {
            markBusy();
            proceed();
        }
    }

    /** The destination has answered, so the delivery timeout starts again. */
    public void noteProgress() {
        progressNanos = timers.nowNanos();
        noteAnswer();
    }

    /** The piece after the ack, which has just been taken back, was this flow's and was refused. */
    public void onRefused(int kind) {
        if (kind == Kind.REFUSED_NO_START) {
            cursor.restart();
        } else if (kind == Kind.REFUSED_TOO_LARGE) {
            Message message = requireNonNull(backlog.oldest(Long.MAX_VALUE));
            String detail = message.length() + " bytes are more than the receiving node accepts: raise its limit";
            losses.report(message, new Failure(address(), Failure.Cause.TOO_LARGE, false, detail));
            afterLoss();
        } else if (kind != Kind.REFUSED_FULL && destination.isOneSocket()) {
            giveUp(Failure.Cause.PEER_LOST, "the socket that was meant has closed");
        }
    }

    /** Can be done again after a throw. */
    void open() {
        timer.armWithin(Limits.IDLE_NANOS);
        if (!destination.followers.contains(this)) {
            destination.followers.add(this);
        }
        followRoutes();
    }

    DeliveryTracker fates() {
        return fates;
    }

    FlowCursor cursor() {
        return cursor;
    }

    int remotePort() {
        return requireNonNull(route).port();
    }

    boolean isMoving() {
        return route != preferred;
    }

    boolean sendsPieces() {
        return route != null && route.connection().profile().takesPieces();
    }

    /** By the congestion map. A ping is for the node, whichever port it names. */
    boolean isPortPaused() {
        return route != null
                && route.connection().isPaused(route.port())
                && endpoint.address().getPort() != Endpoint.PING_PORT;
    }

    boolean wantsFirmRoom() {
        return admission.wantsFirmRoom();
    }

    boolean claimQuestion() {
        return admission.claimQuestion();
    }

    boolean claimFirmQuestion() {
        return admission.claimFirmQuestion();
    }

    /** Whether a message that has just left should be acknowledged at once. */
    boolean wantsAckFor(Message message) {
        bytesSinceAckRequest += SendQueue.chargeOf(message);
        boolean awaited = !backlog.leftMore()
                && (fates.isWatched()
                        || admission.isWanted()
                        || !admission.observers().isEmpty());
        if (!awaited && bytesSinceAckRequest < endpoint.sendLimitBytes() / 4) {
            return false;
        }
        bytesSinceAckRequest = 0;
        return true;
    }

    /** A piece has arrived, and with it {@code delivered} if it was the last of that. */
    void onAcknowledged(@Nullable Message delivered) {
        noteProgress();
        if (delivered != null) {
            engine.counters().add(Counter.DATAGRAMS_ACKNOWLEDGED, delivered.datagrams());
            boolean hasBacklog = backlog.remove(delivered, false);
            noteOldestGone();
            Ticket ticket = delivered.takeTicket();
            delivered.release();
            if (ticket != null) {
                ticket.onDone();
            }
            fates.onSettled();
            noteIfIdle(hasBacklog);
            admission.onAnswered();
        }
        if (isMoving()) {
            followRoutes();
        }
    }

    void onGranted() {
        admission.onAnswered();
        proceed();
    }

    void onRoomChanged() {
        admission.onAnswered();
    }

    void onLinkDown() {
        creditLink();
        cursor.forgetRoom();
        admission.onLinkDown();
        long dialNanos = noteLinkDown();
        if (busy) {
            timer.armBy(dialNanos);
        }
    }

    /** What has not left whole is safe to send elsewhere. */
    @Override
    void onPeerLost(String detail) {
        if (cursor.hasUnacknowledged()) {
            Failure failure = new Failure(address(), Failure.Cause.PEER_LOST, true, detail);
            losses.reportUpTo(cursor.lastLeftOrdinal(), failure, failure);
            cursor.abandon();
            afterLoss();
        }
    }

    @Override
    void afterDial(Dial.Outcome outcome) {
        if (busy && !isUp() && outcome.isFinal()) {
            if (isDisproved() && !outcome.rejected() && (destination.isOneSocket() || outcome.isStranger())) {
                giveUp(Failure.Cause.PEER_LOST, "the sender that it stood for has gone: " + outcome.detail());
            } else if (endpoint.isLingering()) {
                giveUp(outcome.rejected() ? Failure.Cause.REJECTED : Failure.Cause.CLOSED, outcome.detail());
            }
        }
        proceed();
    }

    void setLimitBytes(int bytes) {
        backlog.setLimitBytes(bytes);
        admission.onRoom();
    }

    /** Accepts no more. What was accepted may linger. */
    void close() {
        backlog.close(false);
        dismissRider(Failure.Cause.CLOSED, "the socket was closed");
        for (Ticket ticket : backlog.waitingSends()) {
            if (!ticket.hasOwnFate()) {
                losses.turnAway(ticket, new Failure(address(), Failure.Cause.CLOSED, false, "the socket was closed"));
            }
        }
        afterLoss();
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

    void dialNow() {
        skipPause();
        proceed();
    }

    @Override
    void followRoutes() {
        preferred = destination.routeFor(endpoint.boundIp());
        if (isMoving() && !cursor.hasUnacknowledged()) {
            if (mayOvertakeAbandoned() || (rider != null && rider.holdsRoute())) {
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
        } else if (route == null || !isUp()) {
            seek();
            return;
        }
        route.connection().addToLine(cursor);
        Sideband sideband = rider == null ? null : route.connection().sideband();
        if (rider != null && sideband != null) {
            rider.onReachable(sideband);
        }
    }

    /**
     * The delivery timeout does not run while a live link has paused us, or is just slow. A link that keeps being
     * replaced without ever getting a message through earns no such credit, nor does a peer that may never ack.
     */
    void creditLink() {
        Connection connection = requireNonNull(connection());
        boolean onlyRider =
                rider != null && backlog.pendingBytes() == 0; // It is never paused, and is answered piecewise.
        boolean lasting = connection.linkAgeNanos() >= engine.limits().deliveryTimeoutNanos() / 2;
        if (!onlyRider && (isPaused() || (lasting && connection.isKnownToAcknowledge()))) {
            progressNanos = Math.max(progressNanos, connection.heardNanos());
        }
    }

    void noteOldestGone() {
        oldestSinceNanos = timers.nowNanos();
    }

    void markBusy() {
        if (!busy) {
            timer.armWithin(Math.min(engine.limits().deliveryTimeoutNanos(), Limits.IDLE_NANOS));
            progressNanos = timers.nowNanos();
            oldestSinceNanos = progressNanos;
            setBusy(true);
        }
    }

    /** Ends a flow whose backlog is closed and empty. */
    void retire() {
        timer.cancel();
        setBusy(false);
        moveTo(null);
        preferred = null;
        engine.routes().detach(this);
        admission.observers().wakeAll();
    }

    @Override
    void review() {
        if (isMoving()) {
            followRoutes();
        }
        if (isUp()) {
            creditLink();
        }
        if (losses.nextExpiryNanos() <= timers.nowNanos()) {
            losses.expire(timers.nowNanos());
            afterLoss();
        }
        timer.armBy(losses.nextExpiryNanos());
        admission.review();
        noteIfIdle(backlog.pendingBytes() > 0);
        long waitedNanos = timers.nowNanos() - progressNanos;
        long timeoutNanos = engine.limits().deliveryTimeoutNanos();
        if (!busy && waitedNanos < Limits.IDLE_NANOS) {
            timer.armBy(progressNanos + Limits.IDLE_NANOS);
        } else if (!busy) {
            endpoint.onIdle(this, backlog.endsInGap() || fates.hasUntoldFailure());
        } else if (waitedNanos < timeoutNanos) {
            timer.armWithin(Math.min(timeoutNanos - waitedNanos, Limits.IDLE_NANOS));
            proceed();
        } else {
            timer.armWithin(Math.min(timeoutNanos, Limits.IDLE_NANOS));
            timeOut(timeoutNanos);
        }
    }

    private void onSignalled() {
        cursor.onSignalled();
        if (admission.isWanted() && !(backlog.isClosed() && backlog.isEmpty())) {
            markBusy();
            admission.admit();
            hasten();
        }
        fates.onSettled(); // A thread may have left the line.
        if (backlog.pendingBytes() > 0) {
            markBusy();
        } else {
            noteIfIdle(false);
        }
        if (busy) {
            timer.armBy(losses.nextExpiryNanos());
            proceed();
        }
    }

    private void timeOut(long timeoutNanos) {
        Failure.Cause cause = Failure.Cause.TIMED_OUT;
        if (!isUp() && lastDial != null && lastDial.rejected()) {
            cause = Failure.Cause.REJECTED;
        } else if (!isUp() && destination.isOneSocket()) {
            cause = Failure.Cause.PEER_LOST;
        }
        boolean loses = rider != null || !backlog.isEmpty();
        giveUp(cause, "gave up after " + TimeUnit.NANOSECONDS.toMillis(timeoutNanos) + " ms: " + describeHoldUp());
        if (loses) {
            endpoint.observer().onUnreachable(requireNonNull(lastGiveUp));
        }
    }

    /** Whether the preferred route leads to the same peer, past a message that a live link is still carrying. */
    private boolean mayOvertakeAbandoned() {
        Connection present = connection();
        return present != null
                && present.isUp()
                && cursor.hasAbandonedUnderWay()
                && preferred != null
                && preferred.connection() != present
                && preferred.connection().hasSamePeerAs(present);
    }

    /** Can be done again after a throw. */
    private void moveTo(@Nullable Route next) {
        Peer peer = next == null ? lastPeer : next.connection().peer();
        if (route != null) {
            route.connection().detach(this, busy);
            route = null;
        }
        if (peer != null && lastPeer != null && !peer.mayActAs(lastPeer) && (rider != null || !backlog.isEmpty())) {
            String detail = "the address passed from " + lastPeer.principal() + " to " + peer.principal();
            giveUpWhileMoving(detail, peer);
            return;
        }
        lastPeer = peer;
        cursor.moveTo(next == null ? null : next.connection().outbound);
        if (next != null) {
            next.connection().attach(this);
            route = next;
            if (busy) {
                next.connection().countBusyFlow(true);
            }
        }
    }

    /** A backlog that was meant for one principal must not reach another. */
    private void giveUpWhileMoving(String detail, Peer successor) {
        Peer meant = lastPeer;
        lastPeer = successor;
        try {
            giveUp(Failure.Cause.REJECTED, detail);
        } catch (OutOfMemoryError shortage) {
            lastPeer = route == null ? meant : successor;
            throw shortage;
        }
    }

    private void dismissRider(Failure.Cause cause, String detail) {
        if (rider != null) {
            rider.onGivenUp(new Failure(address(), cause, false, detail));
        }
    }

    private void afterLoss() {
        fates.onSettled();
        noteIfIdle(backlog.pendingBytes() > 0);
        admission.onRoom();
        if (route != null) {
            route.connection().requestTransmit();
        }
    }

    private void noteIfIdle(boolean hasBacklog) {
        if (!hasBacklog && rider == null && !admission.isWanted()) {
            setBusy(false);
        }
    }

    private void setBusy(boolean nowBusy) {
        if (busy != nowBusy) {
            busy = nowBusy;
            if (route != null) {
                route.connection().countBusyFlow(nowBusy);
            }
        }
    }
}
