package io.rds4j.internal.exchange;

import io.rds4j.RdsSocket;
import io.rds4j.RequestHandler;
import io.rds4j.Undelivered;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Joins the two ends to the socket, and closes them in the order that loses nothing. */
public final class Exchange {
    private static final long CLOSE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long LOG_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long TIMER_KEEP_ALIVE_SECONDS = 5;

    private final RdsSocket socket;
    private final Receiver receiver;
    private final Requester requester;
    private final Responder responder;
    private volatile @Nullable Thread timerThread;
    private long loggedNanos = System.nanoTime() - LOG_PAUSE_NANOS;

    private Exchange(RdsSocket socket) {
        this.socket = socket;
        // Its thread ends when it has nothing left to do, so it need not be shut down, and never rejects.
        ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, this::newTimerThread);
        timer.setKeepAliveTime(TIMER_KEEP_ALIVE_SECONDS, TimeUnit.SECONDS);
        timer.allowCoreThreadTimeOut(true);
        timer.setRemoveOnCancelPolicy(true);
        receiver = new Receiver(socket, this);
        requester = new Requester(socket, receiver, timer);
        responder = new Responder(socket);
    }

    /** Takes over the socket. */
    public static Exchange start(RdsSocket socket) {
        Exchange exchange = new Exchange(socket);
        socket.onUndelivered(exchange::onUndelivered);
        exchange.receiver.start();
        return exchange;
    }

    /** Never waits. */
    public CompletableFuture<ByteBuffer> request(ByteBuffer data, SocketAddress to, long timeoutNanos) {
        return requester.request(data, to, timeoutNanos);
    }

    /** Sets or replaces the handler. */
    public void onRequest(Executor executor, RequestHandler handler) {
        responder.serve(executor, handler);
        receiver.wake();
    }

    /** Waits, unless the close would have to wait for the caller. */
    public void close() {
        responder.quota.close("its exchange is closing");
        if (receiver.isThisThread() || responder.isThisThread() || Thread.currentThread() == timerThread) {
            newDaemon(this::finishAndClose, "rds4j-exchange-close").start();
        } else {
            finishAndClose();
        }
    }

    void onFrame(Frame frame) {
        switch (frame.kind()) {
            case Frame.HELLO -> responder.onHello(frame);
            case Frame.REQUEST -> responder.onRequest(frame);
            case Frame.WELCOME -> requester.onWelcome(frame);
            default -> endCall(frame);
        }
    }

    void endCall(Frame answer) {
        Call call = requester.takeAnswered(answer);
        if (call == null) {
            return;
        } else if (answer.kind() != Frame.REPLY) {
            call.fail(answer.text(), answer.kind() == Frame.FAILED);
            return;
        } else if (call.awaited && receiver.isThisThread()) {
            receiver.stepAsideIf(() -> !responder.isServing() && requester.isIdle());
        }
        call.succeed(answer.body());
    }

    void onInputEnded(IOException why) {
        requester.end("this end can receive no reply: " + why.getMessage());
    }

    /** The input stays open while handlers run, as they may need replies to requests of their own. */
    private void finishAndClose() {
        long deadlineNanos = System.nanoTime() + CLOSE_NANOS;
        try {
            responder.quota.awaitEmpty(deadlineNanos);
            requester.quota.close("this exchange is closed");
            requester.quota.awaitEmpty(deadlineNanos);
            socket.shutdownInput();
            receiver.awaitEnd(deadlineNanos);
            // Peers hear of the close at once, and then expect no more answers.
            socket.flush(Duration.ofNanos(Math.max(1, deadlineNanos - System.nanoTime())));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (IOException | UncheckedIOException | UnsupportedOperationException nothingMoreToWaitFor) {
            // A peer or the socket has gone, or the transport is Linux's.
        } finally {
            requester.end("this exchange is closed");
            socket.close();
        }
    }

    /** A lost answer needs no report: its caller is gone, or learns that we are. */
    private void onUndelivered(Undelivered report) {
        ByteBuffer bytes = report.payload();
        byte kind = Frame.kindOf(bytes);
        if (kind == Frame.REQUEST) {
            requester.onUndelivered(Frame.idOf(bytes), report.mayHaveArrived(), report.detail());
        } else if (kind == 0 && System.nanoTime() - loggedNanos >= LOG_PAUSE_NANOS) {
            loggedNanos = System.nanoTime();
            System.getLogger("io.rds4j")
                    .log(Level.WARNING, report + ". On a socket with an RdsExchange, sendAsync tells of each loss");
        }
    }

    private Thread newTimerThread(Runnable task) {
        Thread thread = newDaemon(task, "rds4j-exchange-timer");
        timerThread = thread;
        return thread;
    }

    private static Thread newDaemon(Runnable task, String name) {
        Thread thread = new Thread(null, task, name, 0, false);
        thread.setDaemon(true);
        return thread;
    }
}
