package io.rds4j.transport.internal.core;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.SendQueue;
import io.rds4j.transport.internal.queue.Ticket;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Takes a flow's datagrams out of its backlog undelivered, and tells each one's fate to whoever must hear it, once. */
final class Losses {

    /** Deadlines that lie closer together than this are met in one pass over the backlog. */
    private static final long EXPIRY_STEP_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    private final Flow flow;
    private final SendQueue backlog;
    private final FlowCursor cursor;
    private final DeliveryTracker fates;
    final LossCounts counts = new LossCounts();
    private long nextPassNanos;

    Losses(Flow flow, SendQueue backlog, FlowCursor cursor, DeliveryTracker fates) {
        this.flow = flow;
        this.backlog = backlog;
        this.cursor = cursor;
        this.fates = fates;
    }

    /** When {@link #expire} may next find something. */
    long nextExpiryNanos() {
        return Math.max(backlog.earliestDeadlineNanos(), nextPassNanos);
    }

    /** Fails the sends whose time to live has ended. They have futures, so nobody else is told. */
    void expire(long nowNanos) {
        String detail = "its time to live ended: " + flow.describeHoldUp();
        Failure unsent = new Failure(flow.address(), Failure.Cause.TIMED_OUT, false, detail);
        Failure sent = new Failure(flow.address(), Failure.Cause.TIMED_OUT, true, detail);
        List<Ticket> due = backlog.dueBy(nowNanos);
        for (int i = 0; i < due.size(); i++) {
            Message message = due.get(i).message();
            if (message == null) {
                turnAway(due.get(i), unsent);
            } else {
                discard(message, cursor.hasLeft(message) ? sent : unsent);
            }
        }
        nextPassNanos = nowNanos + EXPIRY_STEP_NANOS;
    }

    /** As {@link Flow#withdraw}. */
    boolean withdraw(Ticket ticket) {
        Message message = ticket.message();
        boolean withdrawn = message == null ? backlog.leaveLine(ticket) : !cursor.hasLeft(message);
        if (withdrawn && message != null) {
            message.takeTicket();
            remove(message);
            message.release();
        }
        add(withdrawn && ticket.hasOwnFate() ? 1 : 0, Failure.Cause.CANCELLED);
        return withdrawn;
    }

    /** Reports the accepted datagrams up to {@code ordinal}, and returns how many that was. */
    int reportUpTo(long ordinal, Failure unsent, Failure sent) {
        int datagrams = 0;
        for (Message message; (message = backlog.oldest(ordinal)) != null; ) {
            datagrams += message.datagrams();
            report(message, cursor.hasLeft(message) ? sent : unsent);
        }
        return datagrams;
    }

    /** Ends waiting sends, and returns how many had futures. A thread hears of the backlog that it stood behind. */
    int reportWaiting(List<Ticket> waiting, Failure unsent, Failure backlogAhead) {
        int datagrams = 0;
        for (int i = 0; i < waiting.size(); i++) {
            Ticket ticket = waiting.get(i);
            if (ticket.hasOwnFate()) {
                fates.noteFailure(ticket.ordinal(), unsent);
                datagrams++;
            }
            turnAway(ticket, ticket.hasOwnFate() ? unsent : backlogAhead);
        }
        return datagrams;
    }

    /** Like {@link #discard}, and a flush fails for it too. */
    void report(Message message, Failure failure) {
        fates.noteFailure(message.ordinal(), failure);
        discard(message, failure);
    }

    /** Tells its future if it has one, and else the socket. */
    void discard(Message message, Failure failure) {
        remove(message);
        add(message.datagrams(), failure.cause());
        Ticket ticket = message.takeTicket();
        if (ticket == null) {
            flow.endpoint.observer().onUndelivered(message, failure);
        }
        message.release();
        if (ticket != null) {
            ticket.onFailed(failure);
        }
    }

    /** Ends a send that waits for room, unless its thread has left already. */
    void turnAway(Ticket ticket, Failure failure) {
        if (backlog.leaveLine(ticket)) {
            add(ticket.hasOwnFate() ? 1 : 0, failure.cause());
            ticket.onFailed(failure);
        }
    }

    private void remove(Message message) {
        if (message == backlog.oldest(Long.MAX_VALUE)) {
            flow.noteOldestGone();
        }
        cursor.forget(message);
        backlog.remove(message, true);
    }

    private void add(int datagrams, Failure.Cause cause) {
        counts.add(datagrams, cause);
        flow.engine.undelivered().add(datagrams, cause);
        flow.engine.counters().add(Counter.DATAGRAMS_UNDELIVERED, datagrams);
    }
}
