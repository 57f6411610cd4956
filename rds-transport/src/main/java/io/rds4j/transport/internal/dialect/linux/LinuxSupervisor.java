package io.rds4j.transport.internal.dialect.linux;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.core.Backoff;
import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.dialect.LinkWatchdog;
import io.rds4j.transport.internal.queue.Signal;
import java.io.IOException;
import java.net.ConnectException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one connection supplied with links: dials, takes the peer's calls in order, replaces a silent link, and ends
 * the connection. Events only note what has happened; {@link #review} acts on them, outside any link.
 */
final class LinuxSupervisor {
    /** Calls queue up only while a link is held back. */
    private static final int MAX_WAITING_CALLS = 8;

    private static final String CLOSING = "the node is closing";

    private final Engine engine;
    private final LinuxDialect dialect;
    private final Ends ends;
    private final LinuxConnection connection;
    private final Limits limits;
    private final Timers timers;
    private final Timers.Timer timer;
    private final Signal wakeSignal;
    private final Backoff backoff;
    private final LinkWatchdog watchdog;
    private final List<Dial> dials = new ArrayList<>();
    private final ArrayDeque<Attempt> calls = new ArrayDeque<>(1);
    private @Nullable Attempt attempt;
    private boolean dialling;
    private long patienceNanos;
    private long attemptDeadlineNanos;
    private long redialNanos = Timers.NEVER;

    /** When to forget the connection, while it has no link. */
    private long expiryNanos;

    /** When to stop waiting for the link to end in good order. */
    private long finishDeadlineNanos = Timers.NEVER;

    private boolean parting;
    private boolean forgotten;

    LinuxSupervisor(Engine engine, LinuxDialect dialect, Ends ends, long expected) {
        this.engine = engine;
        this.dialect = dialect;
        this.ends = ends;
        limits = engine.limits();
        timers = engine.timers();
        timer = timers.newTimer(this::review);
        wakeSignal = engine.newSignal(this::onReady);
        backoff = new Backoff(engine);
        watchdog = new LinkWatchdog(engine);
        connection = new LinuxConnection(engine, this, dialect.memory(), ends, expected);
        keepFor(limits.handshakeNanos());
        timer.armBy(expiryNanos);
    }

    Ends ends() {
        return ends;
    }

    LinuxConnection connection() {
        return connection;
    }

    /** Whether an attempt of our own is under way. */
    boolean isDialling() {
        return attempt != null && dialling;
    }

    /** The attempt or the link is worth polling. */
    void onReady() {
        if (connection.isUp()) {
            connection.onLinkReady();
        } else {
            reviewWithin(0);
        }
    }

    /** As {@link #onReady}, from any thread. */
    void wake() {
        wakeSignal.raise();
        engine.host().wake();
    }

    /** A flow wants a route to one of the peer's ports. */
    void onDial(Dial dial) {
        dials.add(dial);
        keepFor(limits.handshakeNanos());
        reviewWithin(0);
    }

    /** The peer is opening a link. The newer one wins, or a dead link would lock out its replacement. */
    void onCall(Attempt call) {
        if (parting || calls.size() == MAX_WAITING_CALLS) {
            engine.counters().increment(Counter.HANDSHAKES_REJECTED);
            call.close();
            return;
        }
        closeAttempt();
        calls.add(call);
        if (connection.isUp()) {
            connection.makeWay();
        }
        reviewWithin(0);
    }

    /** The peer asks to be called. If we have a link, either that crossed with the request or the peer has lost it. */
    void onKnock() {
        if (connection.isUp()) {
            ask();
        } else {
            redialNanos = timers.nowNanos();
            keepFor(limits.handshakeNanos());
            reviewWithin(0);
        }
    }

    void onConfirmed() {
        reviewWithin(0);
    }

    void onProgress() {
        backoff.reset();
    }

    void onPong() {
        if (parting) {
            reviewWithin(0);
        }
    }

    void onAwaitingPeer() {
        reviewWithin(limits.heartbeatNanos());
    }

    void onFinishing() {
        finishDeadlineNanos = Math.min(finishDeadlineNanos, timers.nowNanos() + limits.silenceNanos());
        onAwaitingPeer();
    }

    void onLinkLost(String reason) {
        finishDeadlineNanos = Timers.NEVER;
        if (parting) {
            forget(reason);
            return;
        }
        engine.counters().increment(Counter.LINKS_LOST);
        keepFor(limits.retentionNanos());
        onFailed(Dial.Outcome.failed(reason));
    }

    /** One more round trip lets the peer ask for its last acks, before the link ends. */
    void shutDown() {
        parting = true;
        if (connection.isConfirmed()) {
            ask();
        } else {
            forget(CLOSING);
        }
    }

    /** Ends the attempt that is under way. A call that waits is kept, as it may hold what a kernel will not resend. */
    void abortSetups(String reason) {
        useAttemptIfEstablished();
        closeAttempt();
        if (!connection.isUp()) {
            onFailed(Dial.Outcome.failed(reason));
        }
    }

    private void review() {
        try {
            if (connection.isConfirmed()) {
                endDials(Dial.Outcome.ANSWERED);
            }
            if (connection.isUp()) {
                watchLink();
            } else {
                seekLink();
            }
        } catch (IOException failure) {
            closeAttempt();
            onFailed(outcomeOf(failure));
        } catch (RuntimeException | OutOfMemoryError thrown) {
            reviewWithin(Limits.MEMORY_RETRY_NANOS);
            closeAttempt();
            if (thrown instanceof RuntimeException bug) {
                engine.host().onInternalError(bug);
                onFailed(Dial.Outcome.failed(bug.toString()));
            }
        }
    }

    private void seekLink() throws IOException {
        long now = timers.nowNanos();
        if (attempt == null && calls.isEmpty() && now >= expiryNanos) {
            forget("the peer did not come back");
            return;
        }
        Attempt current = attempt != null ? attempt : beginAttempt();
        if (current == null) {
            timer.armBy(Math.min(redialNanos, expiryNanos));
            return;
        }
        Link link = current.poll();
        if (link != null) {
            use(link);
        } else if (now < attemptDeadlineNanos) {
            timer.armBy(attemptDeadlineNanos);
        } else {
            engine.counters().increment(Counter.HANDSHAKES_ABANDONED);
            throw new IOException("no link came about within "
                    + TimeUnit.NANOSECONDS.toMillis(patienceNanos)
                    + " ms: each of the two hosts must be able to call the other, without NAT");
        }
    }

    private @Nullable Attempt beginAttempt() throws IOException {
        Attempt next = calls.poll();
        dialling = next == null;
        if (dialling && (!dials.isEmpty() || timers.nowNanos() >= redialNanos)) {
            next = ends.isLoop()
                    ? LoopLink.attempt(connection)
                    : dialect.network().dial(this);
        }
        if (next != null) {
            attempt = next;
            patienceNanos = next.patienceNanos(limits);
            if (dialling && !dials.isEmpty()) {
                patienceNanos = Math.min(patienceNanos, dials.get(0).patienceNanos());
            }
            attemptDeadlineNanos = timers.nowNanos() + patienceNanos;
        }
        return next;
    }

    private void use(Link link) {
        attempt = null;
        redialNanos = Timers.NEVER;
        watchdog.onAsked();
        connection.onLinkUp(link, dialect.transport());
        if (!calls.isEmpty()) {
            connection.makeWay();
        }
        onAwaitingPeer();
    }

    private void watchLink() {
        long now = timers.nowNanos();
        long heardNanos = connection.lastHeardNanos();
        onAwaitingPeer();
        if (connection.arrivals().isHeldBack()) {
            // It is we who are not listening, and the peer should not take us for dead either.
            watchdog.excuse(heardNanos);
            finishDeadlineNanos = finishDeadlineNanos == Timers.NEVER ? Timers.NEVER : now + limits.silenceNanos();
            connection.repeatMap();
        } else if (now >= finishDeadlineNanos
                && (now - heardNanos >= limits.silenceNanos()
                        || now - finishDeadlineNanos >= limits.deliveryTimeoutNanos())) {
            connection.dropLink("the peer did not close its end");
        } else if (watchdog.awaitsAnswer(heardNanos)) {
            watchdog.enforce(connection, timer);
        } else if (parting && !connection.awaitsPong()) {
            connection.resetLink(CLOSING);
        } else if (connection.awaitsPeer()
                ? now - watchdog.askedNanos() >= limits.heartbeatNanos()
                : now - heardNanos >= limits.idleProbeNanos()) {
            ask();
        } else if (!connection.awaitsPeer() && finishDeadlineNanos == Timers.NEVER) {
            timer.cancel();
            timer.armBy(heardNanos + limits.idleProbeNanos());
        }
    }

    private void ask() {
        if (!watchdog.awaitsAnswer(connection.lastHeardNanos())) {
            watchdog.onAsked();
        }
        connection.sendBarrier();
        onAwaitingPeer();
    }

    /** Flows dial again by themselves. */
    private void onFailed(Dial.Outcome outcome) {
        redialNanos = dialect.network().mustRedial(ends) ? timers.nowNanos() + backoff.nextNanos() : Timers.NEVER;
        reviewWithin(0);
        endDials(outcome);
    }

    void forget(String reason) {
        if (!forgotten) {
            forgotten = true;
            timer.cancel();
            dialect.forget(this);
            connection.onPathEnded(reason);
            abortSetups(reason);
            calls.forEach(Attempt::close);
        }
    }

    /** A dial leaves the list only once it has ended, so a throw strands none. */
    private void endDials(Dial.Outcome outcome) {
        for (Dial dial : List.copyOf(dials)) {
            if (outcome.isAnswer()) {
                dial.onAnswered(connection, dial.address().getPort());
            }
            dial.end(outcome);
            dials.remove(dial);
        }
    }

    /** A kernel starts to send as soon as TCP is established, and never sends that again. */
    private void useAttemptIfEstablished() {
        try {
            Link link = attempt == null || forgotten ? null : attempt.poll();
            if (link != null) {
                use(link);
            }
        } catch (IOException neverEstablished) {
            // It is about to be closed anyway.
        }
    }

    private void closeAttempt() {
        if (attempt != null) {
            attempt.close();
            attempt = null;
        }
    }

    private void keepFor(long nanos) {
        expiryNanos = Math.max(expiryNanos, timers.nowNanos() + nanos);
    }

    private void reviewWithin(long nanos) {
        if (!forgotten) {
            timer.armWithin(nanos);
        }
    }

    private static Dial.Outcome outcomeOf(IOException failure) {
        String detail = Objects.toString(failure.getMessage(), failure.toString());
        return new Dial.Outcome(detail, failure instanceof ConnectException, false);
    }
}
