package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.PeerWatch;
import io.rds4j.transport.internal.queue.Signal;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.runtime.Callbacks;
import io.rds4j.transport.internal.runtime.EngineRunner;
import java.util.Deque;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Carries what a watch finds out from the engine to the application's listener. */
public final class SocketWatch implements PeerWatch.Observer {
    /** Past this, the changes that a slow listener has missed are dropped in pairs, so the rest still alternate. */
    private static final int MAX_UNTOLD = 64;

    private final EngineRunner runner;
    private final Callbacks callbacks;
    private final Listener listener;
    private final Deque<Change> untold = new ConcurrentLinkedDeque<>();
    private final Signal changed;
    private final PeerWatch watch;
    private volatile boolean closed;

    private record Change(boolean up, UUID node, String nodeName, String detail) {}

    /** In the engine. */
    SocketWatch(BoundSocket socket, EngineRunner runner, Target peer, Listener listener) {
        this.runner = runner;
        this.listener = listener;
        callbacks = socket.callbacks();
        changed = callbacks.newSignal(this::tell);
        PeerWatch started = socket.endpoint().watch(peer, this);
        if (started == null) {
            throw new IllegalStateException(
                    "The socket has its " + Endpoint.MAX_WATCHES + " watches: close those that are no longer needed");
        }
        watch = started;
    }

    /** Hears of a change, on the socket's callback thread. */
    public interface Listener {
        void onChange(boolean up, UUID node, String nodeName, String detail);
    }

    /** No event begins after this. */
    public void close() {
        closed = true;
        runner.run(watch::close);
    }

    @Override
    public void onChange(boolean up, UUID node, String nodeName, String detail) {
        Change change = new Change(up, node, nodeName, detail);
        if (untold.size() >= MAX_UNTOLD) {
            untold.pollLast();
            untold.pollLast();
        }
        untold.add(change);
        callbacks.raise(changed);
    }

    private void tell() {
        Change change = untold.poll();
        if (!untold.isEmpty()) {
            callbacks.raise(changed);
        }
        if (change != null && !closed) {
            listener.onChange(change.up(), change.node(), change.nodeName(), change.detail());
        }
    }
}
