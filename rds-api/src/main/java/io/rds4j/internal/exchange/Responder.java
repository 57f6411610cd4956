package io.rds4j.internal.exchange;

import static java.util.Objects.requireNonNull;

import io.rds4j.RdsSocket;
import io.rds4j.RequestHandler;
import io.rds4j.Undelivered;
import io.rds4j.UndeliveredException;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The answering end: runs the handler, and sends each request's one answer to the very socket that asked. */
final class Responder {
    /** The node's delivery timeout ends it sooner for a peer that is gone. */
    private static final Duration ANSWER_TIME_TO_LIVE = Duration.ofMinutes(10);

    private static final ThreadLocal<@Nullable Responder> HANDLING = new ThreadLocal<>();

    final Quota quota = new Quota();
    private final RdsSocket socket;
    private volatile @Nullable Service service;

    private record Service(Executor executor, RequestHandler handler) {}

    Responder(RdsSocket socket) {
        this.socket = socket;
    }

    void serve(Executor executor, RequestHandler handler) {
        service = new Service(executor, handler);
    }

    boolean isServing() {
        return service != null;
    }

    /** Whether the caller is one of its handlers. */
    boolean isThisThread() {
        return HANDLING.get() == this;
    }

    void onHello(Frame hello) {
        tell(hello, Frame.WELCOME, "");
    }

    void onRequest(Frame request) {
        Service present = service;
        if (present == null) {
            tell(request, Frame.REFUSED, "its exchange has no handler: call onRequest there");
            return;
        }
        String refusal = quota.tryTake(request.sender(), request.body().capacity());
        if (refusal != null) {
            tell(request, Frame.REFUSED, refusal);
            return;
        }
        Task task = new Task(request, present.handler());
        try {
            present.executor().execute(task);
        } catch (RuntimeException | OutOfMemoryError rejected) {
            if (task.claimed.compareAndSet(false, true)) { // It may have queued the task before it threw.
                tell(request, Frame.REFUSED, "its executor rejected the request: " + rejected);
                task.finish();
            }
        }
    }

    private void tell(Frame asked, byte kind, String text) {
        try {
            send(Frame.write(kind, asked.id(), text), asked.sender());
        } catch (IOException closedOrLinux) {
            // The peer's watch tells it of the first, and with the second its request could not have been made.
        }
    }

    /** Never waits, since a peer that does not read would hold up all the others. What waits counts against that peer. */
    private void send(ByteBuffer answer, SocketAddress to) throws IOException {
        int length = answer.remaining();
        if (length > Call.MAX_PLAIN_BYTES || !socket.trySend(answer, to)) {
            quota.take(to, length);
            CompletableFuture<?> unused = socket.sendAsync(answer, to, ANSWER_TIME_TO_LIVE)
                    .whenComplete((delivered, failure) -> {
                        if (failure instanceof UndeliveredException lost) {
                            onUndelivered(answer, to, lost);
                        }
                        quota.giveBack(to, length);
                    });
        }
    }

    /** Only a reply that is too large leaves a caller waiting who could be told. */
    private void onUndelivered(ByteBuffer answer, SocketAddress to, UndeliveredException lost) {
        if (lost.reason() == Undelivered.Reason.TOO_LARGE && Frame.kindOf(answer) == Frame.REPLY) {
            String text = "its reply is too large: " + lost.getMessage();
            CompletableFuture<?> unused =
                    socket.sendAsync(Frame.write(Frame.FAILED, Frame.idOf(answer), text), to, ANSWER_TIME_TO_LIVE);
        }
    }

    private final class Task implements Runnable {
        private final AtomicBoolean claimed = new AtomicBoolean();
        private final Frame request;
        private final RequestHandler handler;

        Task(Frame request, RequestHandler handler) {
            this.request = request;
            this.handler = handler;
        }

        @Override
        public void run() {
            if (!claimed.compareAndSet(false, true)) {
                return;
            }
            Responder outer = HANDLING.get();
            HANDLING.set(Responder.this);
            try {
                ByteBuffer reply = handler.answer(request.body(), request.sender());
                requireNonNull(reply, "The handler returned null: return an empty buffer");
                send(Frame.write(Frame.REPLY, request.id(), reply), request.sender());
            } catch (Throwable thrown) {
                tell(request, Frame.FAILED, "its handler threw " + thrown);
                if (thrown instanceof InterruptedException) {
                    Thread.currentThread().interrupt();
                } else if (thrown instanceof Error error) {
                    throw error;
                }
            } finally {
                HANDLING.set(outer);
                finish();
            }
        }

        void finish() {
            quota.giveBack(request.sender(), request.body().capacity());
        }
    }
}
