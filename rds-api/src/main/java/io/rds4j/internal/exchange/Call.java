package io.rds4j.internal.exchange;

import static java.util.Objects.requireNonNull;

import io.rds4j.RequestFailedException;
import io.rds4j.transport.internal.socket.Node;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** One request, and its future. However that ends, the request is forgotten, and withdrawn if it can be. */
final class Call extends CompletableFuture<ByteBuffer> {
    /** Up to here a fate of its own would cost a datagram more than sending it does. Every node accepts this size. */
    static final int MAX_PLAIN_BYTES = 16 << 10;

    final long id;
    final SocketAddress to;
    final int length;
    final long deadlineNanos;
    private final Requester requester;
    private final Receiver receiver;

    // Under the requester's lock.
    @Nullable
    Callee callee;

    /** Until it is handed to the socket. */
    @Nullable
    ByteBuffer frame;

    /** Its datagram's, if it was sent with one. */
    volatile @Nullable CompletableFuture<Void> fate;

    /** From when it is handed to the socket, until that is known to have come to nothing. */
    volatile boolean mayArrive;

    /** Whether a platform thread has waited for it. */
    volatile boolean awaited;

    Call(Requester requester, Receiver receiver, long id, ByteBuffer data, SocketAddress to, long deadlineNanos) {
        this.requester = requester;
        this.receiver = receiver;
        this.id = id;
        this.to = to;
        this.deadlineNanos = deadlineNanos;
        length = data.remaining();
        frame = Frame.write(Frame.REQUEST, id, data);
    }

    /** For whoever has taken it from the requester. */
    void succeed(ByteBuffer reply) {
        super.complete(reply);
    }

    /** For whoever has taken it from the requester. */
    void fail(String why, boolean mayHaveRun) {
        String verdict = mayHaveRun ? " failed, and may have run: " : " failed, and did not run: ";
        super.completeExceptionally(new RequestFailedException("The request to " + to + verdict + why, mayHaveRun));
    }

    /** Takes the datagram back if it has not left, and tells whether it may arrive or have arrived all the same. */
    boolean withdraw() {
        CompletableFuture<Void> known = fate;
        return (known == null || !known.cancel(false)) && mayArrive;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        abandon();
        return super.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean complete(ByteBuffer value) {
        abandon();
        return super.complete(value);
    }

    @Override
    public boolean completeExceptionally(Throwable thrown) {
        requireNonNull(thrown);
        abandon();
        return super.completeExceptionally(thrown);
    }

    @Override
    public ByteBuffer get() throws InterruptedException, ExecutionException {
        beforeWaiting(Long.MAX_VALUE);
        return super.get();
    }

    @Override
    public ByteBuffer get(long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        long startNanos = System.nanoTime();
        long timeoutNanos = Math.max(0, unit.toNanos(timeout));
        beforeWaiting(timeoutNanos);
        return super.get(timeoutNanos - (System.nanoTime() - startNanos), TimeUnit.NANOSECONDS);
    }

    @Override
    public ByteBuffer join() {
        beforeWaiting(Long.MAX_VALUE);
        return super.join();
    }

    /** A stage is about to depend on it, so no thread may come to wait for it. */
    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        receiver.wake();
        return super.newIncompleteFuture();
    }

    private void beforeWaiting(long patienceNanos) {
        if (!isDone() && patienceNanos > 0) {
            awaited = !Node.isCallerVirtual(); // One that had the turn could lose its carrier.

            receiver.receiveFor(this, Math.min(patienceNanos, deadlineNanos - System.nanoTime()));
        }
    }

    private void abandon() {
        if (requester.take(this)) {
            withdraw();
        }
    }
}
