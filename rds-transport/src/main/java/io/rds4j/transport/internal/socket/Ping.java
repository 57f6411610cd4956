package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.core.DeliveryWait;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.SendQueue;
import io.rds4j.transport.internal.runtime.Awaited;
import io.rds4j.transport.internal.runtime.CallerWait;
import io.rds4j.transport.internal.runtime.EngineRunner;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A ping is an empty message to a peer's node, from an endpoint of its own. The ack is the answer. */
public final class Ping implements Endpoint.Observer {
    private static final byte[] EMPTY = {};

    private Ping() {}

    /** Pings from {@code from}, or from whichever address the operating system picks if that is null. */
    public static Duration measure(OpenNode node, @Nullable InetAddress from, SocketAddress peer, long timeoutNanos)
            throws IOException {
        InetSocketAddress local = new InetSocketAddress(from, Endpoint.PING_PORT);
        InetSocketAddress to = Addresses.destination(peer, local.getAddress());
        Node transport = node.transport();
        EngineRunner runner = transport.runner();
        long deadlineNanos = runner.nowNanos() + timeoutNanos;
        Endpoint endpoint = node.openOwnEndpoint(local, new Ping());
        try {
            Flow flow = runner.call(() -> endpoint.flowTo(to));
            if (!runner.call(flow::isUp)) {
                roundTrip(transport, flow, deadlineNanos);
            }
            return roundTrip(transport, flow, deadlineNanos);
        } finally {
            node.closeOwnEndpoint(endpoint);
        }
    }

    private static Duration roundTrip(Node node, Flow flow, long deadlineNanos) throws IOException {
        EngineRunner runner = node.runner();
        long startNanos = runner.nowNanos();
        DeliveryWait answer = runner.call(() -> flow.backlog().append(EMPTY, 0, 0) == SendQueue.Outcome.FIRST
                        ? Optional.of(new DeliveryWait(List.of(flow)))
                        : Optional.<DeliveryWait>empty())
                .orElseThrow(() -> new SocketException("Cannot ping: the node is closed, or its buffers are full"));
        CallerWait.Outcome outcome =
                node.waits().await(Awaited.of(answer::isDone, answer::waiters), deadlineNanos - startNanos, true);
        Duration roundTrip = Duration.ofNanos(runner.nowNanos() - startNanos);
        if (outcome == CallerWait.Outcome.INTERRUPTED) {
            throw new InterruptedIOException("The ping was interrupted");
        }
        Optional<String> trouble = runner.call(() -> answer.isDone()
                ? Optional.ofNullable(answer.tell()).map(Failure::detail)
                : Optional.of(flow.describeHoldUp()));
        if (trouble.isPresent()) {
            throw new SocketTimeoutException("No answer from " + flow.address() + ": " + trouble.get());
        }
        return roundTrip;
    }

    @Override
    public void onUndelivered(Message message, Failure failure) {}

    @Override
    public void onUnreachable(Failure failure) {}
}
