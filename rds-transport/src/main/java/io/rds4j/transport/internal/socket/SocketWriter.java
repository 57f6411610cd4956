package io.rds4j.transport.internal.socket;

import static java.util.Objects.requireNonNull;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.core.DeliveryWait;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.core.SendQueue;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.runtime.Awaited;
import io.rds4j.transport.internal.runtime.CallerWait;
import io.rds4j.transport.internal.runtime.EngineRunner;
import io.rds4j.transport.internal.runtime.SpinPolicy;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The sending methods of a bound socket. A send in a burst does not touch the engine. */
final class SocketWriter {
    /** A steady sender that is catching up looks like a burst for a send or two, and must not then be batched. */
    private static final int WATCHED_SENDS = 8;

    private final BoundSocket socket;
    private final OpenNode node;
    private final Endpoint endpoint;
    private final EngineRunner runner;
    private final CallerWait waits;
    private final Counters counters;
    private final int maxDatagramBytes;
    private final SpinPolicy spinPolicy = new SpinPolicy();

    private final FlowCache cache = new FlowCache();

    /** How many more sends of this batch look at the clock. Races on it are harmless. */
    private int watchedSendsLeft;

    SocketWriter(BoundSocket socket, OpenNode node) {
        this.socket = socket;
        this.node = node;
        endpoint = socket.endpoint();
        runner = node.transport().runner();
        waits = node.transport().waits();
        counters = node.transport().engine().counters();
        maxDatagramBytes = node.transport().engine().limits().maxDatagramBytes();
    }

    /** Sends from a {@code byte[]} or a {@link ByteBuffer}. With no time to wait, returns false if there is no room. */
    boolean send(Object data, int offset, int length, InetAddress address, int port, long timeoutNanos)
            throws IOException {
        checkSize(length);
        Flow flow = cache.get(address, port);
        if (flow == null) {
            flow = lookUp(address, port);
        }
        SendQueue.Outcome outcome = flow.backlog().append(data, offset, length);
        if (outcome != SendQueue.Outcome.JOINED) {
            if (!persist(outcome, flow, data, offset, length, timeoutNanos)) {
                return false;
            }
        } else if (watchedSendsLeft > 0) {
            watchedSendsLeft--;
            runner.onEarlyInBatch(length, flow.backlog().isBatching());
        }
        if (node.isExiting() && timeoutNanos == 0) {
            runner.flushAsCaller();
        } else if (node.isExiting()) {
            node.lingerAtExit(socket);
        }
        return true;
    }

    CompletableFuture<Void> whenWritable(SocketAddress to, int bytes) throws SocketException {
        if (bytes < 0) {
            throw new IllegalArgumentException("The size is " + bytes + ": it must not be negative");
        }
        checkSize(bytes);
        Flow flow = flowTo(destination(to));
        return Futures.of(
                runner,
                socket.readinessCallbacks(),
                Awaited.of(() -> flow.backlog().hasRoom(bytes), flow::roomWaiters),
                socket::closedError,
                () -> {});
    }

    CompletableFuture<Void> whenDelivered(SocketAddress to) throws SocketException {
        InetSocketAddress destination = destination(to);
        socket.checkOpen();
        DeliveryWait settlement = runner.call(() -> {
            Flow flow = endpoint.existingFlowTo(destination);
            return new DeliveryWait(flow == null ? List.of() : List.of(flow));
        });
        Supplier<@Nullable IOException> verdict = () -> {
            Failure failure = settlement.tell();
            return failure == null ? null : node.errors().undelivered(failure);
        };
        return Futures.of(
                runner,
                socket.callbacks(),
                Awaited.of(settlement::isDone, settlement::waiters),
                verdict,
                settlement::abandon);
    }

    void flush(long timeoutNanos) throws IOException {
        DeliveryWait settlement = runner.call(() -> new DeliveryWait(endpoint.flows()));
        CallerWait.Outcome outcome =
                waits.await(Awaited.of(settlement::isDone, settlement::waiters), timeoutNanos, true);
        Optional<IOException> verdict = runner.call(() -> judge(settlement, outcome));
        if (verdict.isPresent()) {
            throw verdict.get();
        }
    }

    long pendingBytes(SocketAddress to) {
        return existingFlow(to).map(flow -> flow.backlog().pendingBytes()).orElse(0L);
    }

    int cancel(SocketAddress to) {
        return existingFlow(to)
                .map(flow -> runner.call(() -> flow.giveUp(Failure.Cause.CANCELLED, "the application cancelled them")))
                .orElse(0);
    }

    /** All that can follow an append that was not simply one more in a batch. */
    @SuppressWarnings("ReferenceEquality") // Each give-up is a new object.
    private boolean persist(SendQueue.Outcome first, Flow start, Object data, int offset, int length, long timeoutNanos)
            throws IOException {
        Flow flow = start;
        Failure giveUpBefore = flow.lastGiveUp();
        long waitStartNanos = -1;
        for (SendQueue.Outcome outcome = first; ; outcome = flow.backlog().append(data, offset, length)) {
            switch (outcome) {
                case JOINED -> {
                    return true;
                }
                case FIRST -> {
                    watchedSendsLeft = WATCHED_SENDS;
                    runner.onEarlyInBatch(length, flow.backlog().isBatching());
                    return true;
                }
                case BATCH_FULL -> runner.onBatchFull();
                case CLOSED -> {
                    flow = flowTo(flow.address());
                    giveUpBefore = flow.lastGiveUp();
                }
                case NO_ROOM -> {
                    long nowNanos = runner.nowNanos();
                    if (waitStartNanos < 0) {
                        waitStartNanos = nowNanos;
                        counters.addAtomically(Counter.SEND_QUEUE_FULL, 1);
                        runner.pollAsCaller(nowNanos); // The ack that makes room may have arrived already.
                    } else if (timeoutNanos == 0) {
                        return false;
                    } else {
                        awaitRoom(flow, length, giveUpBefore, timeoutNanos - (nowNanos - waitStartNanos));
                    }
                    Failure giveUp = flow.lastGiveUp();
                    if (timeoutNanos != 0 && giveUp != giveUpBefore) {
                        socket.checkOpen();
                        throw node.errors().undelivered(requireNonNull(giveUp));
                    }
                }
            }
        }
    }

    @SuppressWarnings("ReferenceEquality") // Each give-up is a new object.
    private void awaitRoom(Flow flow, int length, @Nullable Failure giveUpBefore, long leftNanos) throws IOException {
        if (socket.callbacks().isRunningThisThread()
                && flow.backlog().pendingBytes() == 0
                && !flow.backlog().hasRoom(length)) {
            throw new SocketException("The node's buffers are full, and reports that wait behind this callback may be"
                    + " what fills them. This datagram was not accepted: send it from another thread");
        }
        Awaited room = Awaited.of(
                () -> flow.backlog().hasRoom(length) || flow.lastGiveUp() != giveUpBefore, flow::roomWaiters);
        CallerWait.Outcome outcome =
                leftNanos <= 0 ? CallerWait.Outcome.TIMED_OUT : waits.awaitTraffic(room, leftNanos, spinPolicy);
        if (outcome == CallerWait.Outcome.INTERRUPTED) {
            throw new SocketErrors.Interrupted();
        } else if (outcome == CallerWait.Outcome.TIMED_OUT) {
            String holdUp = flow.backlog().pendingBytes() == 0
                    ? "other destinations hold the node's buffers"
                    : runner.call(flow::describeHoldUp);
            throw new SocketTimeoutException("Send to " + flow.address() + " timed out, as " + holdUp
                    + ". This datagram was not accepted: send it again later, or free the backlog with cancelSentTo");
        }
    }

    private Optional<IOException> judge(DeliveryWait settlement, CallerWait.Outcome outcome) {
        if (settlement.isDone()) {
            return Optional.ofNullable(settlement.tell())
                    .or(() -> Optional.ofNullable(endpoint.takeForgottenFailure()))
                    .map(node.errors()::undelivered);
        }
        Flow late = settlement.unsettled().get(0);
        settlement.abandon();
        String state =
                " while waiting for " + late.address() + ": " + late.describeHoldUp() + ". Nothing was cancelled";
        return Optional.of(
                outcome == CallerWait.Outcome.INTERRUPTED
                        ? new InterruptedIOException("Flush was interrupted" + state)
                        : new SocketTimeoutException("Flush timed out" + state));
    }

    private void checkSize(int length) throws SocketException {
        if (length > maxDatagramBytes) {
            throw new SocketException("A datagram of " + length + " bytes is over the limit of " + maxDatagramBytes
                    + ": " + node.transport().dialect().remedyForTooLarge());
        }
    }

    private Flow lookUp(InetAddress address, int port) throws SocketException {
        return flowTo(destination(new InetSocketAddress(address, port)));
    }

    private Flow flowTo(InetSocketAddress to) throws SocketException {
        Flow flow = endpoint.existingFlowTo(to);
        if (flow == null || flow.backlog().isClosed()) {
            node.transport().dialect().checkDestination(to);
            flow = runner.call(() -> socket.isClosed() ? Optional.<Flow>empty() : Optional.of(endpoint.flowTo(to)))
                    .orElseThrow(node::socketClosed);
        }
        cache.put(to.getAddress(), to.getPort(), flow);
        return flow;
    }

    private Optional<Flow> existingFlow(SocketAddress to) {
        try {
            return Optional.ofNullable(endpoint.existingFlowTo(destination(to)));
        } catch (SocketException nothingCanHaveBeenSentThere) {
            return Optional.empty();
        }
    }

    private InetSocketAddress destination(SocketAddress to) throws SocketException {
        return Addresses.destination(to, endpoint.address().getAddress());
    }
}
