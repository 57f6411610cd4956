package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.dialect.Dialect;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.runtime.Callbacks;
import io.rds4j.transport.internal.runtime.EngineRunner;
import io.rds4j.transport.internal.runtime.Latch;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.net.SocketException;
import java.util.concurrent.CompletableFuture;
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
    private final SocketFlows flows;
    private final SocketWriter writer;
    private final SocketDeliveries deliveries;
    private final Callbacks readinessCallbacks = new Callbacks();
    private final Latch portFreed = new Latch();
    private final Latch finished = new Latch();
    private final CompletableFuture<Void> closeFuture = new CompletableFuture<>();
    private final AtomicReference<@Nullable Failure> pendingError = new AtomicReference<>();
    private @Nullable InetSocketAddress connectedTo;
    private boolean portClosing;
    private boolean lingering;
    private boolean lingered;
    private volatile boolean inputShutDown;
    private volatile boolean closed;

    /** In the engine. */
    BoundSocket(OpenNode node, Dialect.Binding binding, Reports reports) {
        this.node = node;
        this.binding = binding;
        this.reports = reports;
        runner = node.transport().runner();
        endpoint = node.transport().engine().bind(binding.address(), new Observer());
        reader = new SocketReader(this, node.transport());
        flows = new SocketFlows(this, node);
        writer = new SocketWriter(this, node, flows);
        deliveries = new SocketDeliveries(this, node, flows);
    }

    SocketReader reader() {
        return reader;
    }

    SocketWriter writer() {
        return writer;
    }

    SocketFlows flows() {
        return flows;
    }

    SocketDeliveries deliveries() {
        return deliveries;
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

    /** Apart from the reports, whose listener may block. */
    Callbacks readinessCallbacks() {
        return readinessCallbacks;
    }

    /** In the engine. */
    void setLimits(int sendBytes, int receiveBytes) {
        endpoint.setSendLimitBytes(sendBytes);
        endpoint.intake().setLimitBytes(receiveBytes);
    }

    /** In the engine. Hears only {@code peer} from now on, or everyone if that is null. */
    void connect(@Nullable InetSocketAddress peer) {
        connectedTo = peer;
        pendingError.set(null);
        if (peer != null) {
            endpoint.intake().connect(peer);
        } else {
            endpoint.intake().disconnect();
        }
    }

    /** In the engine. */
    void shutDownInput() {
        endpoint.intake().shutDown();
        inputShutDown = true;
        node.onInputShutDown();
        endpoint.inbox().tellReaders();
    }

    boolean isInputShutDown() {
        return inputShutDown;
    }

    /** For a reader that has found nothing: throws if there is no point in waiting. */
    void checkCanReceive() throws SocketException {
        checkOpen();
        throwPendingError();
        if (inputShutDown && !endpoint.inbox().isReadable()) {
            throw new SocketException("The input has ended: it was shut down, and all that had arrived has been read");
        }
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
            throw node.socketClosed();
        }
    }

    /** The exception that a future fails with, if the socket is closed. */
    @Nullable
    SocketException closedError() {
        return closed ? node.socketClosed() : null;
    }

    /** Completes after the last report. */
    CompletableFuture<Void> whenClosed() {
        return closeFuture.copy();
    }

    /** Takes up a close that a full heap has broken off. */
    void beginClose() {
        runner.run(() -> {
            Runnable onPortFreed = () -> {
                portFreed.open();
                finishIfDone();
            };
            Runnable onLingered = () -> {
                lingered = true;
                finishIfDone();
            };
            closed = true;
            if (!portClosing) {
                binding.close(onPortFreed);
                portClosing = true;
            }
            if (!lingering) {
                endpoint.close(node.lingerNanos(), onLingered);
                lingering = true;
            }
        });
    }

    /** This takes one pass of the selector, and never depends on a peer. */
    void awaitPortFreed() {
        node.transport().waits().await(portFreed, Timers.NEVER, false);
    }

    void awaitClosed() {
        node.transport().waits().await(finished, Timers.NEVER, false);
        node.drainCallbacks(this);
        node.partIfRetired();
    }

    boolean isFinished() {
        return finished.isReady();
    }

    /** Starts to wait for what has been sent, as a close would, but stays open. */
    Latch beginLinger() {
        Latch over = new Latch();
        runner.run(() -> {
            if (!closed) {
                endpoint.linger(node.lingerNanos(), over::open);
                return;
            }
            beginClose();
            if (finished.isReady()) {
                over.open();
            } else {
                finished.waiters().add(over::open);
            }
        });
        return over;
    }

    private void finishIfDone() {
        if (lingered && portFreed.isReady()) {
            // Only after its last report, so that the JVM's exit waits for that too.
            callbacks().execute(() -> {
                node.forget(this);
                closeFuture.complete(null);
            });
            finished.open();
        }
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
                endpoint.inbox().tellReaders();
            }
        }
    }
}
