package io.rds4j.transport.internal.socket;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.buffer.PerDatagram;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.SendQueue;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.runtime.Awaited;
import io.rds4j.transport.internal.runtime.CallerWait;
import io.rds4j.transport.internal.runtime.EngineRunner;
import io.rds4j.transport.internal.runtime.SpinPolicy;
import io.rds4j.transport.internal.wire.Packing;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The sending methods of a bound socket. A send in a burst does not touch the engine. Once a datagram is accepted,
 * nothing is thrown any more.
 */
final class SocketWriter {
    private final BoundSocket socket;
    private final OpenNode node;
    private final SocketFlows flows;
    private final Engine engine;
    private final EngineRunner runner;
    private final int maxDatagramBytes;
    private final SpinPolicy spinPolicy = new SpinPolicy();

    /** How many more sends of this batch look at the clock. Races on it are harmless. */
    private int watchedSendsLeft;

    SocketWriter(BoundSocket socket, OpenNode node, SocketFlows flows) {
        this.socket = socket;
        this.node = node;
        this.flows = flows;
        engine = node.transport().engine();
        runner = node.transport().runner();
        maxDatagramBytes = engine.limits().maxDatagramBytes();
    }

    /** The bytes are as for {@link SendQueue#append}. With no time to wait, returns false if there is no room. */
    @PerDatagram
    boolean send(Object data, int offset, int length, Flow flow, long timeoutNanos) throws IOException {
        if (length > maxDatagramBytes) {
            throw new SocketException(describeTooLarge(length));
        }
        SendQueue.Outcome outcome = flow.backlog().append(data, offset, length);
        if (outcome != SendQueue.Outcome.JOINED || watchedSendsLeft > 0 || node.isExiting()) {
            return finishSend(outcome, flow, data, offset, length, timeoutNanos);
        }
        return true;
    }

    CompletableFuture<Void> sendAsync(Object owner, ByteBuffer data, SocketAddress to, long timeToLiveNanos)
            throws IOException {
        Target target = flows.targetOf(to);
        int length = data.remaining();
        if (length > maxDatagramBytes) {
            throw refusal(target, Failure.Cause.TOO_LARGE, describeTooLarge(length));
        }
        long nowNanos = runner.nowNanos();
        long deadlineNanos = nowNanos + Math.min(timeToLiveNanos, Timers.NEVER - nowNanos);
        AsyncSend send = new AsyncSend(node, socket.callbacks(), owner, data, deadlineNanos);
        while (true) {
            Flow flow;
            try {
                flow = flows.open(target);
            } catch (SocketException unusable) {
                throw socket.isClosed() ? refusal(target, Failure.Cause.CLOSED, "the socket is closed") : unusable;
            }
            send.setFlow(flow);
            SendQueue.Outcome outcome = flow.backlog().append(send);
            if (outcome == SendQueue.Outcome.NO_ROOM || outcome == SendQueue.Outcome.NO_MEMORY) {
                outcome = flow.backlog().join(send);
            }
            if (outcome.isAccepted()) {
                onAccepted(outcome, flow, length, false);
                return send.future();
            } else if (outcome == SendQueue.Outcome.NO_ROOM) {
                throw refusal(
                        target,
                        Failure.Cause.REJECTED,
                        SendQueue.MAX_WAITING_SENDS
                                + " sends are waiting for room already: send again when some have ended");
            } else if (outcome == SendQueue.Outcome.BATCH_FULL) {
                runner.onBatchFull();
            }
        }
    }

    /** Returns those that had no room. */
    List<SocketAddress> trySendToAll(ByteBuffer data, List<SocketAddress> to) throws IOException {
        int length = data.remaining();
        if (length > maxDatagramBytes) {
            throw new SocketException(describeTooLarge(length));
        }
        socket.checkOpen();
        Flow[] all = new Flow[to.size()];
        for (int i = 0; i < all.length; i++) {
            all[i] = flows.to(to.get(i));
        }
        List<SocketAddress> full = new ArrayList<>(all.length);
        // A small one is cheaper to pack into each backlog than to send as a message of its own.
        Message shared = length >= Packing.ALONE_BYTES && all.length > 1
                ? SendQueue.copyToShare(engine.pool(), engine.sendBudget(), data)
                : null;
        Flow signalled = null;
        try {
            for (int i = 0; i < all.length; i++) {
                SendQueue.Outcome outcome = offer(all[i], shared != null ? shared : data, data.position(), length);
                if (!outcome.isAccepted()) {
                    full.add(to.get(i));
                }
                signalled = outcome != SendQueue.Outcome.JOINED ? all[i] : signalled;
            }
        } finally {
            if (shared != null) {
                shared.release();
            }
            if (signalled != null) {
                onAccepted(SendQueue.Outcome.FIRST, signalled, length, false);
            }
        }
        engine.counters().addAtomically(Counter.SEND_QUEUE_FULL, full.size());
        return full;
    }

    CompletableFuture<Void> whenWritable(SocketAddress to, int bytes) throws SocketException {
        if (bytes < 0) {
            throw new IllegalArgumentException("The size is " + bytes + ": it must not be negative");
        } else if (bytes > maxDatagramBytes) {
            throw new SocketException(describeTooLarge(bytes));
        }
        Flow flow = flows.open(flows.targetOf(to));
        return Futures.of(
                runner,
                socket.readinessCallbacks(),
                Awaited.of(() -> flow.backlog().hasRoom(bytes), flow::roomWaiters),
                socket::closedError,
                () -> {});
    }

    /** All that can follow an append that was not simply one more in a batch. */
    private boolean finishSend(
            SendQueue.Outcome first, Flow start, Object data, int offset, int length, long timeoutNanos)
            throws IOException {
        Flow flow = start;
        boolean polled = false;
        SendQueue.Outcome outcome = first;
        while (!outcome.isAccepted()) {
            if (outcome == SendQueue.Outcome.NO_MEMORY) {
                runner.wake();
            }
            if (outcome == SendQueue.Outcome.BATCH_FULL) {
                runner.onBatchFull();
            } else if (outcome == SendQueue.Outcome.CLOSED) {
                flow = flows.open(flow.target());
            } else if (!polled) {
                polled = true;
                engine.counters().addAtomically(Counter.SEND_QUEUE_FULL, 1);
                runner.pollAsCaller(runner.nowNanos()); // The ack that makes room may have arrived already.
            } else if (timeoutNanos == 0) {
                return false;
            } else if (waitInLine(flow, new BlockedSend(data, offset, length), timeoutNanos)) {
                outcome = flow.backlog().announce();
                break;
            }
            outcome = flow.backlog().append(data, offset, length);
        }
        onAccepted(outcome, flow, length, timeoutNanos != 0);
        return true;
    }

    /** One of several, so whatever goes wrong must pass for a lack of room: the others may have been accepted. */
    private SendQueue.Outcome offer(Flow start, Object data, int offset, int length) {
        Flow flow = start;
        try {
            while (true) {
                SendQueue.Outcome outcome = flow.backlog().append(data, offset, length);
                if (outcome == SendQueue.Outcome.BATCH_FULL) {
                    runner.onBatchFull();
                } else if (outcome == SendQueue.Outcome.CLOSED) {
                    flow = flows.open(flow.target());
                } else {
                    return outcome;
                }
            }
        } catch (SocketException | OutOfMemoryError | StackOverflowError notAccepted) {
            return SendQueue.Outcome.NO_MEMORY;
        }
    }

    private void onAccepted(SendQueue.Outcome outcome, Flow flow, int length, boolean mayWait) {
        watchedSendsLeft = outcome == SendQueue.Outcome.FIRST ? EngineRunner.WATCHED_SENDS : watchedSendsLeft - 1;
        try {
            if (outcome == SendQueue.Outcome.FIRST || watchedSendsLeft >= 0) {
                runner.onEarlyInBatch(
                        length,
                        flow.backlog().isBatching(),
                        socket.endpoint().inbox().unreadBytes() > 0);
            }
            if (node.isExiting() && mayWait) {
                node.lingerAtExit(socket);
            } else if (node.isExiting()) {
                runner.flushAsCaller();
            }
        } catch (OutOfMemoryError | StackOverflowError callersTrouble) {
            runner.wake();
        }
    }

    /** Returns false if the flow has been retired or closed, and true once the datagram is accepted. */
    private boolean waitInLine(Flow flow, BlockedSend send, long timeoutNanos) throws IOException {
        SendQueue backlog = flow.backlog();
        if (socket.callbacks().isRunningThisThread() && backlog.starvedBytes() > 0 && backlog.isEmpty()) {
            throw new SocketException("The node's buffers are full, and reports that wait behind this callback may be"
                    + " what fills them. This datagram was not accepted: send it from another thread");
        } else if (!backlog.join(send).isAccepted()) {
            return false;
        }
        CallerWait.Outcome outcome = CallerWait.Outcome.READY;
        try {
            runner.flushAsCaller();
            outcome = node.transport().waits().awaitTraffic(send, timeoutNanos, spinPolicy);
        } catch (RuntimeException | Error thrown) {
            if (leaveUnaccepted(backlog, send)) {
                throw thrown;
            }
        }
        if (!leaveUnaccepted(backlog, send)) {
            return true;
        }
        Failure failure = send.failure();
        socket.checkOpen();
        if (failure != null) {
            throw node.errors().undelivered(failure);
        } else if (outcome == CallerWait.Outcome.INTERRUPTED) {
            throw new SocketErrors.Interrupted();
        }
        String holdUp = backlog.pendingBytes() == 0
                ? "other destinations hold the node's buffers"
                : runner.call(flow::describeHoldUp);
        throw new SocketTimeoutException("Send to " + flow.address() + " timed out, as " + holdUp
                + ". This datagram was not accepted: send it again later, or free the backlog with cancelSentTo");
    }

    private boolean leaveUnaccepted(SendQueue backlog, BlockedSend send) {
        boolean unaccepted = backlog.abandon(send);
        if (unaccepted) {
            runner.wake();
        }
        return unaccepted;
    }

    private IOException refusal(Target target, Failure.Cause cause, String detail) {
        return node.errors().undelivered(new Failure(target.address(), cause, false, detail));
    }

    private String describeTooLarge(long length) {
        return "A datagram of " + length + " bytes is over the limit of " + maxDatagramBytes + ": "
                + node.transport().dialect().remedyForTooLarge();
    }
}
