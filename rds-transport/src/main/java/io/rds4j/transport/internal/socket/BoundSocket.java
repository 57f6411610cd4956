package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Message;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.dialect.Dialect;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.runtime.Callbacks;
import io.rds4j.transport.internal.runtime.EngineRunner;
import io.rds4j.transport.internal.runtime.Latch;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.net.SocketException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A socket from its bind to the end of its linger: what its reader and its writer share. */
final class BoundSocket {
    private final OpenNode node;
    private final EngineRunner runner;
    private final Dialect.Binding binding;
    private final Reports reports;
    private final Endpoint endpoint;
    private final SocketReader reader;
    private final SocketWriter writer;
    private final Latch finished = new Latch();
    private final CompletableFuture<Void> closeFuture = new CompletableFuture<>();
    private final AtomicReference<@Nullable Failure> pendingError = new AtomicReference<>();
    private @Nullable InetSocketAddress connectedTo;
    private volatile boolean closed;

    /** In the engine. */
    BoundSocket(OpenNode node, Dialect.Binding binding, Reports reports) {
        this.node = node;
        this.binding = binding;
        this.reports = reports;
        runner = node.transport().runner();
        endpoint = node.transport().engine().bind(binding.address(), new Observer());
        reader = new SocketReader(this, node.transport());
        writer = new SocketWriter(this, node);
    }

    SocketReader reader() {
        return reader;
    }

    SocketWriter writer() {
        return writer;
    }

    InetSocketAddress address() {
        return endpoint.address();
    }

    Endpoint endpoint() {
        return endpoint;
    }

    Callbacks callbacks() {
        return reports.callbacks();
    }

    void setLimits(int sendBytes, int receiveBytes) {
        runner.run(() -> {
            endpoint.setSendLimitBytes(sendBytes);
            endpoint.inbox().setLimitBytes(receiveBytes);
        });
    }

    /** Hears only {@code peer} from now on, or everyone if that is null. */
    void connect(@Nullable InetSocketAddress peer) {
        runner.run(() -> {
            connectedTo = peer;
            pendingError.set(null);
            if (peer != null) {
                endpoint.inbox().connect(peer);
            } else {
                endpoint.inbox().disconnect();
            }
        });
    }

    boolean hasPendingError() {
        return pendingError.get() != null;
    }

    /** As with UDP, a connected socket learns once that its peer cannot be reached. */
    void throwPendingError() throws PortUnreachableException {
        Failure failure = hasPendingError() ? pendingError.getAndSet(null) : null;
        if (failure != null) {
            throw new PortUnreachableException(failure.destination() + " is unreachable: " + failure.detail());
        }
    }

    boolean isClosed() {
        return closed;
    }

    void checkOpen() throws SocketException {
        if (closed) {
            throw SocketErrors.closed();
        }
    }

    /** As with the JDK's sockets, interrupting a virtual thread that waits on this one closes it. */
    SocketException closeForInterrupt() {
        beginClose();
        return new SocketException("Closed by interrupt");
    }

    /** Completes after the last report. */
    CompletableFuture<Void> whenClosed() {
        return closeFuture.copy();
    }

    void beginClose() {
        runner.run(() -> {
            if (!closed) {
                closed = true;
                AtomicInteger stepsLeft = new AtomicInteger(2);
                Runnable onStep = () -> {
                    if (stepsLeft.decrementAndGet() == 0) {
                        finish();
                    }
                };
                binding.close(onStep);
                endpoint.close(node.lingerNanos(), onStep);
            }
        });
    }

    void awaitClosed() {
        node.transport().waits().await(finished, Timers.NEVER, false);
        node.drainCallbacks(this);
    }

    /** Starts to wait for what has been sent, as a close would, but stays open. */
    Latch beginLinger() {
        Latch lingered = new Latch();
        runner.run(() -> {
            if (!closed) {
                endpoint.linger(node.lingerNanos(), lingered::open);
            } else if (finished.isReady()) {
                lingered.open();
            } else {
                finished.waiters().add(lingered::open);
            }
        });
        return lingered;
    }

    private void finish() {
        finished.open();
        // Only after its last report, so that the JVM's exit waits for that too.
        callbacks().execute(() -> {
            node.forget(this);
            closeFuture.complete(null);
        });
    }

    private final class Observer implements Endpoint.Observer {
        @Override
        public void onUndelivered(Message message, Failure failure) {
            reports.add(message, failure);
        }

        @Override
        public void onUnreachable(Failure failure) {
            if (failure.destination().equals(connectedTo)) {
                pendingError.set(failure);
                endpoint.inbox().waiters().wakeAll();
            }
        }
    }
}
