package io.rds4j.transport.internal.socket;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.queue.Ticket;
import io.rds4j.transport.internal.runtime.Callbacks;
import io.rds4j.transport.internal.runtime.HeapReserve;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A datagram with a future of its own. Ending the future from outside withdraws the datagram, if it has not left. */
final class AsyncSend extends Ticket {
    private final OpenNode node;
    private final Callbacks callbacks;
    private final ByteBuffer data;
    private final int endPosition;
    private final Fate fate = new Fate();
    private final Signal told;

    /** Keeps the socket from being closed as forgotten meanwhile. */
    @SuppressWarnings("UnusedVariable")
    private @Nullable Object owner;

    private volatile @Nullable Flow flow;
    private @Nullable Failure failure;
    private @Nullable RuntimeException unreadable;

    AsyncSend(OpenNode node, Callbacks callbacks, Object owner, ByteBuffer data, long deadlineNanos) {
        super(data, data.position(), data.remaining(), Math.min(deadlineNanos, BLOCKING - 1));
        this.node = node;
        this.callbacks = callbacks;
        this.owner = owner;
        this.data = data;
        endPosition = data.limit();
        told = callbacks.newSignal(this::finish);
    }

    CompletableFuture<Void> future() {
        return fate;
    }

    /** Comes before it is offered to {@code next}. */
    void setFlow(Flow next) {
        flow = next;
    }

    @Override
    public void onDone() {
        callbacks.raise(told);
    }

    @Override
    public void onFailed(Failure reason) {
        failure = reason;
        onDone();
    }

    @Override
    public void onUnreadable(RuntimeException thrown) {
        unreadable = thrown;
        onDone();
    }

    private void finish() {
        flow = null;
        owner = null;
        if (failure == null && unreadable == null) {
            if (!fate.isDone() && data.limit() == endPosition) {
                data.position(endPosition);
            }
            fate.complete(null);
            return;
        }
        while (!fate.isDone()) {
            try {
                fate.completeExceptionally(failure != null ? node.errors().undelivered(failure) : unreadable);
            } catch (OutOfMemoryError shortage) {
                HeapReserve.awaitRecovery();
            }
        }
    }

    private boolean withdraw() {
        Flow present = flow;
        return present != null && node.transport().runner().call(() -> present.withdraw(this));
    }

    private final class Fate extends CompletableFuture<Void> {
        /** A datagram that has left cannot be called back, and its future goes on to tell the truth. */
        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            return (withdraw() && super.cancel(mayInterruptIfRunning)) || isCancelled();
        }

        @Override
        public boolean complete(@Nullable Void nothing) {
            withdraw();
            return super.complete(null);
        }

        @Override
        public boolean completeExceptionally(@Nullable Throwable thrown) {
            requireNonNull(thrown);
            withdraw();
            return super.completeExceptionally(thrown);
        }
    }
}
