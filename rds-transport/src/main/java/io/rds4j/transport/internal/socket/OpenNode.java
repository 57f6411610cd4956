package io.rds4j.transport.internal.socket;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.dialect.Settings;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.remote.Memory;
import io.rds4j.transport.internal.runtime.EngineRunner;
import io.rds4j.transport.internal.runtime.Latch;
import io.rds4j.transport.internal.runtime.StackRoom;
import io.rds4j.transport.internal.runtime.Threads;
import io.rds4j.transport.internal.runtime.Workers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A node with its sockets, from its start until it closes or the JVM exits. */
public final class OpenNode {
    /** The least that a close waits for goodbyes, reports and log lines, however short the linger. */
    private static final long MIN_GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long PARTING_LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Node transport;
    private final TransportKind kind;
    private final ApiErrors errors;
    private final long lingerNanos;
    private final long sendTimeoutNanos;
    private final Set<BoundSocket> sockets = ConcurrentHashMap.newKeySet();
    private final Set<Endpoint> ownEndpoints = new HashSet<>();
    private final Thread exitHook = Threads.newDaemon("rds4j-exit", this::drainAtExit);
    private final ReentrantLock closeLock = new ReentrantLock();
    private volatile @Nullable Runnable onStopped;
    private volatile @Nullable Throwable breakdown;
    private volatile boolean closed;
    private volatile boolean exiting;
    private volatile boolean retiring;

    /** Guarded by the close lock. A close that a full heap broke off is taken up by the next. */
    private boolean stopped;

    private OpenNode(Settings settings, long lingerNanos, long sendTimeoutNanos, ApiErrors errors) throws IOException {
        this.errors = errors;
        kind = settings.transport();
        this.lingerNanos = lingerNanos;
        this.sendTimeoutNanos = sendTimeoutNanos;
        transport = new Node(settings, this::onBroken);
    }

    public static OpenNode start(Settings settings, long lingerNanos, long sendTimeoutNanos, ApiErrors errors) {
        StackRoom.require();
        OpenNode node;
        try {
            node = new OpenNode(settings, lingerNanos, sendTimeoutNanos, errors);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot start an rds4j node: " + e.getMessage(), e);
        }
        try {
            Runtime.getRuntime().addShutdownHook(node.exitHook);
        } catch (IllegalStateException startedByAShutdownHook) {
            node.drainAtExit();
        }
        return node;
    }

    public Node transport() {
        return transport;
    }

    /** Sets what the close runs once the engine has stopped. */
    public void onStopped(Runnable action) {
        onStopped = action;
    }

    public boolean isClosed() {
        return closed || breakdown != null;
    }

    public void close() {
        StackRoom.require();
        if (Threads.isVirtual()) { // It must not hold a lock that others wait for.
            CountDownLatch done = new CountDownLatch(1);
            transport.workers().execute(() -> {
                try {
                    close();
                } finally {
                    done.countDown();
                }
            });
            Workers.await(done, Timers.NEVER);
            return;
        }
        if (!transport.runner().isNodeThread()) {
            closeLock.lock();
        } else if (!closeLock.tryLock()) {
            return; // This is a listener, and the close that is under way waits for its thread to end.
        }
        try {
            if (!stopped) {
                closeOnce();
            }
        } finally {
            closeLock.unlock();
        }
    }

    public void closeInBackground() {
        if (!closed) {
            transport.workers().execute(this::close);
        }
    }

    /** The exception for a call on a closed socket, which tells why if the node has stopped by itself. */
    SocketException socketClosed() {
        return explained("Socket closed");
    }

    ApiErrors errors() {
        return errors;
    }

    /** The way into remote memory, as an owner and as a peer. */
    Memory memory() throws SocketException {
        if (kind == TransportKind.LINUX_TCP) {
            throw new SocketException("Transport LINUX_TCP has no remote memory, as Linux has none over TCP: send the"
                    + " bytes in datagrams, use LINUX_RDMA, or run rds4j at both ends with another transport");
        }
        return transport.dialect().memory();
    }

    /** Throws if no socket can ever be there. */
    void checkDestination(Target target) throws SocketException {
        if (target.sender() != null && kind.isLinux()) {
            throw new SocketException("Transport " + kind + " cannot tell a socket from its successor, so it cannot"
                    + " send to a sender(): use source(), or run rds4j at both ends with another transport");
        } else if (target.isPlain()) {
            transport.dialect().checkDestination(target.address());
        }
    }

    /** Throws if {@code feature} needs more of the peer than Linux offers. */
    void requireOwnDialect(String feature, String reason) {
        if (kind.isLinux()) {
            throw new UnsupportedOperationException("Transport " + kind + " has no " + feature + ", as " + reason
                    + ": run rds4j at both ends with another transport");
        }
    }

    void checkOpen() throws SocketException {
        if (isClosed()) {
            throw explained("The node is closed: build another");
        }
    }

    long lingerNanos() {
        return breakdown == null ? lingerNanos : 0;
    }

    long sendTimeoutNanos() {
        return sendTimeoutNanos;
    }

    /** In the engine. */
    BoundSocket bind(InetSocketAddress address, Reports reports) throws IOException {
        checkOpen();
        BoundSocket socket = new BoundSocket(this, transport.dialect().bind(address), reports);
        sockets.add(socket);
        return socket;
    }

    /** An endpoint without a port, for the node's own messages. */
    Endpoint openOwnEndpoint(InetSocketAddress address, Endpoint.Observer observer) throws SocketException {
        return inEngine(() -> {
            checkOpen();
            Endpoint endpoint = transport.engine().bind(address, observer);
            ownEndpoints.add(endpoint);
            return endpoint;
        });
    }

    void closeOwnEndpoint(Endpoint endpoint) {
        transport.runner().run(() -> {
            if (ownEndpoints.remove(endpoint)) {
                endpoint.close(0, () -> {});
            }
        });
    }

    void forget(BoundSocket socket) {
        sockets.remove(socket);
    }

    /** Waits, for a while, until a socket's reports have reached its listener or the log. */
    void drainCallbacks(BoundSocket socket) {
        socket.callbacks().drain(Math.max(lingerNanos, MIN_GRACE_NANOS));
    }

    public boolean isExiting() {
        return exiting;
    }

    /** Our hook may have ended by now, and the JVM halts when the last one does: so a send must see itself through. */
    void lingerAtExit(BoundSocket socket) {
        try {
            awaitLingers(List.of(socket));
        } catch (OutOfMemoryError | StackOverflowError shortage) {
            // The datagram has been accepted, so the send must not throw.
        }
    }

    /** Drains but does not close, so that the application's own shutdown hooks can still send. */
    private void drainAtExit() {
        transport.monitor().beginExit();
        exiting = true;
        transport.runner().run(transport.engine()::beginExit);
        awaitLingers(List.copyOf(sockets));
        partIfRetired();
    }

    void onInputShutDown() {
        retiring = true;
    }

    /**
     * A process that has shut an input, closed all its sockets and is exiting makes way for a successor. Only a goodbye
     * tells its peers that what is under way did not arrive, and may go there. The node stays usable for other hooks.
     */
    void partIfRetired() {
        if (!exiting || !retiring) {
            return;
        }
        EngineRunner runner = transport.runner();
        List<Connection> parting = runner.call(() -> {
            boolean retired = !closed && sockets.stream().allMatch(BoundSocket::isFinished);
            List<Connection> all = retired ? transport.engine().connections() : List.of();
            all.forEach(Connection::shutDown);
            return all;
        });
        long deadlineNanos = runner.nowNanos() + MIN_GRACE_NANOS;
        while (runner.nowNanos() < deadlineNanos
                && runner.call(() -> parting.stream().anyMatch(Connection::isUp))) {
            LockSupport.parkNanos(PARTING_LOOK_NANOS);
        }
    }

    private void awaitLingers(List<BoundSocket> lingering) {
        for (Latch lingered : lingering.stream().map(BoundSocket::beginLinger).toList()) {
            transport.waits().await(lingered, Timers.NEVER, false);
        }
        lingering.forEach(this::drainCallbacks);
        transport.log().drain(MIN_GRACE_NANOS);
    }

    private void closeOnce() {
        long startNanos = transport.runner().nowNanos();
        List<Endpoint> own = transport.runner().call(() -> {
            closed = true;
            return List.copyOf(ownEndpoints);
        });
        own.forEach(this::closeOwnEndpoint);
        List<BoundSocket> open = List.copyOf(sockets);
        open.forEach(BoundSocket::beginClose);
        open.forEach(BoundSocket::awaitClosed);
        transport.stop(Math.max(lingerNanos() - (transport.runner().nowNanos() - startNanos), MIN_GRACE_NANOS));
        stopped = true;
        Runnable action = onStopped;
        if (action != null) {
            action.run();
        }
        transport.log().drain(MIN_GRACE_NANOS);
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException exitingAlready) {
            // The hook finds nothing left to do.
        }
    }

    /** The last resort: nothing that the engine would do from here on could be trusted to keep the promises. */
    private void onBroken(Throwable cause) {
        if (breakdown == null) {
            breakdown = cause;
            closeInBackground();
            transport
                    .log()
                    .logError("Unexpected error in rds4j. The node closes, with its sockets. Please report it", cause);
        }
    }

    private SocketException explained(String message) {
        Throwable cause = breakdown;
        SocketException closedNow =
                new SocketException(cause == null ? message : message + ". Its engine threw " + cause);
        if (cause != null) {
            closedNow.initCause(cause);
        }
        return closedNow;
    }

    /** Runs {@code operation} in the engine, and throws what it throws. */
    <T> T inEngine(Operation<T> operation) throws SocketException {
        try {
            return transport.runner().call(() -> {
                try {
                    return operation.run();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        } catch (UncheckedIOException e) {
            throw SocketErrors.asSocketException(requireNonNull(e.getCause()));
        }
    }

    interface Operation<T> {
        T run() throws IOException;
    }
}
