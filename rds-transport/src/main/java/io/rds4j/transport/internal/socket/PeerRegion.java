package io.rds4j.transport.internal.socket;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.queue.Waiters;
import io.rds4j.transport.internal.remote.Atomic;
import io.rds4j.transport.internal.remote.Memory;
import io.rds4j.transport.internal.remote.Notice;
import io.rds4j.transport.internal.remote.Operation;
import io.rds4j.transport.internal.runtime.Awaited;
import io.rds4j.transport.internal.runtime.EngineRunner;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Turns calls on a peer's memory into operations, and their outcomes into futures. */
public class PeerRegion {
    private final EngineRunner runner;
    private final Memory memory;

    /** Reachable from each pending operation, which so keeps it from being closed as forgotten. */
    private final Object keptAlive;

    private final SocketState socket;
    private final BoundSocket bound;
    private final InetSocketAddress owner;
    private final UUID secret;

    /** Completes, never exceptionally, when the latest datagram has been accepted or has failed. */
    private final AtomicReference<CompletableFuture<Boolean>> latestSend =
            new AtomicReference<>(CompletableFuture.completedFuture(true));

    protected PeerRegion(Object keptAlive, SocketState socket, SocketAddress ownerAddress, ByteBuffer encodedKey)
            throws SocketException {
        this.keptAlive = keptAlive;
        this.socket = socket;
        bound = socket.bindIfUnbound();
        memory = socket.node().memory();
        runner = socket.node().transport().runner();
        bound.checkOpen();
        owner = Addresses.destination(ownerAddress, bound.address().getAddress());
        SocketAddress connectedTo = socket.remoteAddress();
        if (connectedTo != null && !connectedTo.equals(owner)) {
            throw new IllegalArgumentException("The socket is connected to " + connectedTo + ", so it cannot reach "
                    + owner + ": disconnect it first");
        }
        secret = OwnedRegion.secretOf(encodedKey);
    }

    public CompletableFuture<Void> read(long offset, ByteBuffer... into) {
        List<ByteBuffer> buffers = List.of(into);
        if (buffers.stream().anyMatch(ByteBuffer::isReadOnly)) {
            throw new ReadOnlyBufferException();
        }
        return transfer("read", buffers, buffers, listener -> Operation.read(secret, offset, views(buffers), listener));
    }

    public CompletableFuture<Void> write(long offset, ByteBuffer... from) {
        List<ByteBuffer> buffers = List.of(from);
        return transfer(
                "write", buffers, List.of(), listener -> Operation.write(secret, offset, views(buffers), listener));
    }

    public CompletableFuture<Long> fetchAndAdd(long offset, long addend, long boundaries) {
        return atomic("fetch-and-add", offset, new Atomic.Add(addend, boundaries));
    }

    public CompletableFuture<Long> compareAndSwap(
            long offset, long expected, long compareMask, long replacement, long swapMask) {
        return atomic("compare-and-swap", offset, new Atomic.Swap(expected, compareMask, replacement, swapMask));
    }

    public CompletableFuture<Void> sendAfter(CompletionStage<?> operation, ByteBuffer datagram) {
        requireNonNull(operation, "operation");
        requireNonNull(datagram, "datagram");
        CompletableFuture<Void> accepted = new CompletableFuture<>();
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        // The hops through the callbacks keep a long queue of datagrams from becoming as deep a stack.
        Runnable onQueued = () -> bound.callbacks().execute(() -> over.complete(true));
        CompletableFuture<@Nullable Notice> early = latestSend
                .getAndSet(over)
                .thenApply(earlier -> accepted.isDone() ? null : offerEarly(operation, datagram, onQueued));
        CompletableFuture<?> unused = early.thenCompose(notice -> operation.thenApply(result -> notice))
                .whenCompleteAsync(
                        (notice, failure) -> {
                            Futures.afterwards(accepted, () -> over.complete(true));
                            if (notice != null && notice.isQueued()) {
                                datagram.position(datagram.limit());
                                accepted.complete(null);
                            } else {
                                offer(datagram, memory.usesCookies(), accepted, failure);
                            }
                        },
                        bound.callbacks());
        return accepted;
    }

    @Override
    public String toString() {
        return "RemoteRegion[" + owner + "]";
    }

    /** Lets the datagram leave with the operation, if that is one of this socket's on this owner. */
    private @Nullable Notice offerEarly(CompletionStage<?> stage, ByteBuffer datagram, Runnable onQueued) {
        int maxBytes = Math.min(
                Notice.MAX_BYTES, socket.node().transport().engine().limits().maxDatagramBytes());
        if (!(stage instanceof Pending<?> pending)
                || pending.isDone()
                || !pending.isOf(socket, owner)
                || datagram.remaining() > maxBytes
                || pending.filled.stream().anyMatch(buffer -> mayOverlap(buffer, datagram))) {
            return null;
        }
        byte[] copy = new byte[datagram.remaining()];
        datagram.get(datagram.position(), copy);
        Notice notice = new Notice(copy, onQueued);
        runner.run(() -> {
            pending.operation.offer(notice);
            runner.handBack();
        });
        return notice;
    }

    /** Any two direct buffers may, since only Unsafe could tell. */
    @SuppressWarnings("ByteBufferBackingArray") // Sharing any part of an array counts.
    private static boolean mayOverlap(ByteBuffer writable, ByteBuffer other) {
        return writable.isDirect() == other.isDirect() && (!other.hasArray() || other.array() == writable.array());
    }

    /**
     * Never waits for room, which would hold up the socket's other futures.
     *
     * @param tellsOfUse whether the owner gave a cookie, and has yet to learn of its use from a datagram
     */
    private void offer(
            ByteBuffer datagram,
            boolean tellsOfUse,
            CompletableFuture<Void> accepted,
            @Nullable Throwable earlierFailure) {
        if (earlierFailure != null) {
            accepted.completeExceptionally(earlierFailure);
        }
        if (accepted.isDone()) {
            return;
        }
        try {
            if (tellsOfUse) {
                addUse();
            }
            if (socket.send(datagram, owner, false)) {
                accepted.complete(null);
            } else {
                boolean untold = tellsOfUse && withdrawUse();
                CompletableFuture<?> unused = socket.whenWritable(keptAlive, owner, datagram.remaining())
                        .whenCompleteAsync(
                                (room, failure) -> offer(datagram, untold, accepted, failure), bound.callbacks());
            }
        } catch (IOException | RuntimeException failure) {
            if (tellsOfUse) {
                withdrawUse();
            }
            accepted.completeExceptionally(failure);
        }
    }

    private void addUse() {
        runner.run(() -> {
            if (!bound.isClosed()) {
                memory.usedKeys().add(bound.endpoint(), owner, secret);
            }
        });
    }

    private boolean withdrawUse() {
        return runner.call(() -> memory.usedKeys().withdraw(bound.endpoint(), owner, secret));
    }

    private CompletableFuture<Long> atomic(String name, long offset, Atomic atomic) {
        return new Pending<>(
                        name, List.of(), old -> old, listener -> Operation.atomic(secret, offset, atomic, listener))
                .start();
    }

    private CompletableFuture<Void> transfer(
            String name,
            List<ByteBuffer> buffers,
            List<ByteBuffer> filled,
            Function<Operation.Listener, Operation> maker) {
        LongFunction<Void> movePositions = old -> {
            buffers.forEach(buffer -> buffer.position(buffer.limit()));
            return null;
        };
        return new Pending<>(name, filled, movePositions, maker).start();
    }

    private static List<ByteBuffer> views(List<ByteBuffer> buffers) {
        return buffers.stream().map(ByteBuffer::duplicate).toList();
    }

    /** If the application completes it, its operation is ended first: whoever then hears of it may reuse the buffers. */
    private final class Pending<T> extends CompletableFuture<T> implements Operation.Listener {
        private final String name;

        /** The buffers of a read. A datagram that lies in one must wait for its bytes. */
        private final List<ByteBuffer> filled;

        private final LongFunction<T> result;
        private final Operation operation;
        /** Claimed by the operation or by the application, so that a future that failed never moves its buffers. */
        private final AtomicReference<@Nullable Boolean> abandoned = new AtomicReference<>();

        Pending(
                String name,
                List<ByteBuffer> filled,
                LongFunction<T> result,
                Function<Operation.Listener, Operation> maker) {
            this.name = name;
            this.filled = filled;
            this.result = result;
            operation = maker.apply(this);
        }

        boolean isOf(SocketState sender, InetSocketAddress destination) {
            return sender == socket && destination.equals(owner);
        }

        CompletableFuture<T> start() {
            boolean started = runner.call(() -> {
                if (bound.isClosed()) {
                    return false;
                }
                memory.start(bound.endpoint(), owner, operation);
                runner.handBack();
                return true;
            });
            return started
                    ? this
                    : CompletableFuture.failedFuture(exception(Operation.Failure.CANCELLED, "the socket is closed"));
        }

        @Override
        public void onSuccess(long old) {
            bound.callbacks().execute(() -> {
                if (abandoned.compareAndSet(null, false)) {
                    super.complete(result.apply(old));
                }
            });
        }

        @Override
        public void onFailure(Operation.Failure failure, String detail) {
            if (abandoned.get() == null) {
                bound.callbacks().execute(() -> super.completeExceptionally(exception(failure, detail)));
            }
        }

        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            return abandon() && super.cancel(mayInterruptIfRunning);
        }

        @Override
        public boolean complete(T value) {
            return abandon() && super.complete(value);
        }

        @Override
        public boolean completeExceptionally(Throwable failure) {
            requireNonNull(failure);
            return abandon() && super.completeExceptionally(failure);
        }

        private boolean abandon() {
            abandoned.compareAndSet(null, true);
            Waiters waiters = new Waiters();
            runner.run(() -> {
                operation.cancel("the application gave it up");
                operation.whenBuffersAreFree(waiters::wakeAll);
            });
            if (operation.hasLentBuffers()) {
                Awaited returned = Awaited.of(() -> !operation.hasLentBuffers(), () -> waiters);
                socket.node().transport().waits().await(returned, Timers.NEVER, false);
            }
            return Boolean.TRUE.equals(abandoned.get());
        }

        private IOException exception(Operation.Failure failure, String detail) {
            String outcome =
                    switch (failure) {
                        case ACCESS_DENIED -> " was denied: ";
                        case CANCELLED -> " was cancelled, and had no effect: ";
                        case DROPPED -> " was dropped, and may have taken effect: ";
                    };
            return socket.node().errors().remoteMemory(failure.name(), "A " + name + " at " + owner + outcome + detail);
        }
    }
}
