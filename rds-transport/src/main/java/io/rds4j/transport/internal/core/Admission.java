package io.rds4j.transport.internal.core;

import io.rds4j.cong.internal.Budget;
import io.rds4j.cong.internal.Room;
import io.rds4j.transport.internal.queue.SendQueue;
import io.rds4j.transport.internal.queue.Ticket;
import io.rds4j.transport.internal.queue.Waiters;

/**
 * Lets a flow's waiting sends in, in order of arrival, and gets it memory when the node is short. The last of the
 * node's memory is for backlogs that are sure to drain, so a starved flow first has its destination set memory aside.
 */
final class Admission {

    private final Flow flow;
    private final SendQueue backlog;
    private final FlowCursor cursor;
    private final Budget.Account account;
    private final Waiters observers = new Waiters();

    /** Whether it has been starved since the node last had memory to spare. */
    private boolean contending;

    private boolean questionDue;
    private long retryNanos = Timers.NEVER;

    Admission(Flow flow, SendQueue backlog, FlowCursor cursor, Budget.Account account) {
        this.flow = flow;
        this.backlog = backlog;
        this.cursor = cursor;
        this.account = account;
    }

    /** Those who want to know of room, and take no place in the line. */
    Waiters observers() {
        return observers;
    }

    /** Whether some send is waiting, or has lately found no memory. */
    boolean isWanted() {
        return backlog.hasWaiting() || isStarved();
    }

    boolean isStarved() {
        return backlog.starvedBytes() > 0;
    }

    /** Not for a send that could not use it: what is set aside may be just what another flow needs to drain. */
    boolean wantsFirmRoom() {
        return contending && account.wouldFitIfAssured(backlog.starvedBytes());
    }

    /** Whether to ask the destination for room, although there is nothing to send yet. */
    boolean claimQuestion() {
        boolean due = questionDue && isStarved();
        questionDue = false;
        return due;
    }

    /** Whether to ask although the next message could go: without firm room only one at a time would find memory. */
    boolean claimFirmQuestion() {
        boolean due = questionDue && wantsFirmRoom();
        questionDue &= !due;
        return due;
    }

    /** The destination has acknowledged, or has granted room or taken it back. */
    void onAnswered() {
        if (contending) {
            contending = isStarved() || flow.engine.sendBudget().isTight();
            account.assure(contending ? assuredBytes() : 0);
            if (account.fits(backlog.starvedBytes())) {
                backlog.endStarvation();
            }
        }
        onRoom();
    }

    void onLinkDown() {
        account.assure(0);
    }

    /** There may be more room than there was. */
    void onRoom() {
        admit();
        observers.wakeAll();
    }

    /** Tries again if it is time to, since other flows free memory without telling this one. */
    void review() {
        if (flow.timers.nowNanos() >= retryNanos) {
            retryNanos = Timers.NEVER;
            backlog.endStarvation();
            onRoom();
        }
        flow.timer.armBy(retryNanos);
    }

    void admit() {
        boolean toSend = false;
        for (Ticket first; (first = backlog.firstWaiting()) != null; ) {
            if (!backlog.admitNext(first) && !(onStarved() && backlog.admitNext(first))) {
                break;
            }
            toSend |= first.hasOwnFate();
        }
        if (onStarved()) {
            observers.wakeAll();
        }
        if (toSend || questionDue) {
            flow.proceed();
        }
    }

    /** Acts on a starvation that is new, and tells whether that has assured any memory. */
    private boolean onStarved() {
        if (!isStarved() || retryNanos != Timers.NEVER) {
            return false;
        }
        boolean moving = flow.hasLink() && !flow.isPaused();
        retryNanos = flow.timers.nowNanos() + (moving ? Limits.MEMORY_RETRY_NANOS : Room.PATIENCE_NANOS);
        flow.timer.armBy(retryNanos);
        contending = true;
        questionDue = true;
        if (!moving || flow.sendsPieces()) {
            return false;
        }
        account.assure(assuredBytes());
        return true;
    }

    /** A peer of wire version 1 promises nothing, so it is trusted with one message more while half the reserve is left. */
    private long assuredBytes() {
        long roomBytes = flow.sendsPieces()
                ? cursor.firmRoomBytes()
                : flow.engine.sendBudget().hasHalfItsReserve() ? backlog.starvedBytes() : 0;
        return flow.isPaused() ? 0 : cursor.unacknowledgedBytes() + roomBytes;
    }
}
