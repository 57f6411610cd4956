package io.rds4j;

import static java.util.Objects.requireNonNull;

import io.rds4j.internal.Durations;
import io.rds4j.internal.exchange.Exchange;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Request and reply over an {@link RdsSocket}. Both ends use one, and each can both ask and answer.
 *
 * <pre>{@code
 * RdsExchange server = RdsExchange.over(new RdsSocket(7000));
 * server.onRequest(pool, (request, sender) -> lookUp(request));
 *
 * RdsExchange client = RdsExchange.over(new RdsSocket());
 * ByteBuffer reply = client.request(key, address, Duration.ofSeconds(5)).get();
 * }</pre>
 *
 * <p>A handler runs at most once for a request, and the requests to one address reach its executor in order. Each end
 * holds at most 16 MiB of outstanding requests for one peer and 64 MiB in all, where a request counts 4 KiB more than its
 * length. That is about 4,000 and 16,000 small ones. Any more fail at once, without running.
 *
 * <p>Every method may be called from any thread. Futures complete on the exchange's two daemon threads, so what depends
 * on them must not block. An exchange works until it or its socket is closed, even if nothing refers to it.
 */
public final class RdsExchange implements AutoCloseable {
    private final Exchange exchange;

    private RdsExchange(Exchange exchange) {
        this.exchange = exchange;
    }

    /**
     * Takes over the socket's receiving, its receive timeout and its {@linkplain RdsSocket#onUndelivered listener}.
     * Datagrams that are not from an exchange are discarded. You may still send and watch with the socket.
     */
    public static RdsExchange over(RdsSocket socket) {
        return new RdsExchange(Exchange.start(requireNonNull(socket)));
    }

    /**
     * Sends a copy of what remains in {@code data}, without waiting and without moving its position. The future gives
     * the reply, which is yours to keep, or fails with a {@link RequestFailedException}.
     *
     * <p>It fails at once if no socket is bound at the address, the peer dies, or its handler throws. So it does if the
     * peer runs release 0.1.0, or the transport is one of Linux's. A request that times out or is cancelled while it waits
     * to leave is withdrawn, unless it has at most 16 KiB and the peer had answered within the 10 ms before it.
     *
     * @param to an address, an unresolved host name, or a sender
     * @throws IllegalArgumentException if the timeout is not positive
     */
    public CompletableFuture<ByteBuffer> request(ByteBuffer data, SocketAddress to, Duration timeout) {
        long timeoutNanos = Durations.toNanos(timeout, "timeout");
        if (timeoutNanos == 0) {
            throw new IllegalArgumentException("The timeout is zero: pass how long the reply is worth waiting for");
        }
        return exchange.request(requireNonNull(data), requireNonNull(to), timeoutNanos);
    }

    /**
     * Sets or replaces the handler. Requests fail without running while there is none, and if the executor rejects them.
     *
     * @param executor {@code Runnable::run} is quickest, for a handler that never blocks: it then runs on the thread that
     *     receives
     */
    public void onRequest(Executor executor, RequestHandler handler) {
        exchange.onRequest(requireNonNull(executor), requireNonNull(handler));
    }

    /**
     * Finishes what has begun, and closes the socket. New requests from peers fail without running. Those that were
     * accepted are answered, and their handlers may still make requests. Then this end's own requests get their replies.
     * What is not over after ten seconds is given up. So a peer that asks again when {@link
     * RequestFailedException#mayHaveRun} is false loses nothing in a restart, if the {@linkplain RdsNode#close node is
     * closed} too before the process ends.
     *
     * <p>A handler or a future's callback that calls this only begins the close, since it would wait for itself.
     */
    @Override
    public void close() {
        exchange.close();
    }
}
