package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.core.DeliveryWait;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.runtime.Awaited;
import io.rds4j.transport.internal.runtime.CallerWait;
import io.rds4j.transport.internal.runtime.EngineRunner;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The methods of a bound socket that ask after what it has sent. */
final class SocketDeliveries {
    private final BoundSocket socket;
    private final OpenNode node;
    private final SocketFlows flows;
    private final Endpoint endpoint;
    private final EngineRunner runner;

    SocketDeliveries(BoundSocket socket, OpenNode node, SocketFlows flows) {
        this.socket = socket;
        this.node = node;
        this.flows = flows;
        endpoint = socket.endpoint();
        runner = node.transport().runner();
    }

    CompletableFuture<Void> whenDelivered(SocketAddress to) throws SocketException {
        Target target = flows.targetOf(to);
        DeliveryWait wait = node.inEngine(() -> {
            socket.checkOpen();
            Flow flow = endpoint.existingFlowTo(target);
            return new DeliveryWait(flow == null ? List.of() : List.of(flow));
        });
        Supplier<@Nullable IOException> verdict = () -> {
            Failure failure = wait.tell();
            return failure == null ? null : node.errors().undelivered(failure);
        };
        return Futures.of(runner, socket.callbacks(), Awaited.of(wait::isDone, wait::waiters), verdict, wait::abandon);
    }

    void flush(long timeoutNanos) throws IOException {
        DeliveryWait wait = node.inEngine(() -> {
            socket.checkOpen(); // Here, since a close forgets the flows, and with them their losses.
            return new DeliveryWait(endpoint.flows());
        });
        CallerWait.Outcome outcome =
                node.transport().waits().await(Awaited.of(wait::isDone, wait::waiters), timeoutNanos, true);
        Optional<IOException> verdict = runner.call(() -> judge(wait, outcome));
        if (verdict.isPresent()) {
            throw verdict.get();
        }
    }

    long pendingBytes(SocketAddress to) {
        Flow flow = flows.existing(to);
        return flow == null ? 0 : flow.backlog().pendingBytes();
    }

    int cancel(SocketAddress to) {
        return runner.call(() -> {
            Flow flow = flows.existing(to);
            return flow == null ? 0 : flow.giveUp(Failure.Cause.CANCELLED, "the application cancelled them");
        });
    }

    private Optional<IOException> judge(DeliveryWait wait, CallerWait.Outcome outcome) {
        List<Flow> late = wait.unsettled();
        wait.abandon();
        if (late.isEmpty()) {
            return Optional.ofNullable(wait.tell())
                    .or(() -> Optional.ofNullable(endpoint.takeForgottenFailure()))
                    .map(node.errors()::undelivered);
        }
        String state = " while waiting for " + late.get(0).address() + ": "
                + late.get(0).describeHoldUp() + ". Nothing was cancelled";
        return Optional.of(
                outcome == CallerWait.Outcome.INTERRUPTED
                        ? new InterruptedIOException("Flush was interrupted" + state)
                        : new SocketTimeoutException("Flush timed out" + state));
    }
}
