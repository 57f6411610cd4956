package io.rds4j.internal.exchange;

import io.rds4j.Datagram;
import io.rds4j.DatagramHandler;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.PortUnreachableException;
import java.net.SocketTimeoutException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads the socket. One thread at a time has the <em>turn</em> to, and mostly it is the receiver's own. But waking a thread
 * costs as much as a round trip, so while an application makes one call after another and waits for each, its thread
 * reads the reply itself. It never does anyone else's work: any other datagram goes to the own thread, with the turn.
 */
final class Receiver {
    /** Nothing can wake a thread in {@code receive}, so it looks up this often. */
    private static final int TICK_MILLIS = 50;

    /** How long the own thread leaves the turn to a caller who does not use it. */
    private static final long NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final RdsSocket socket;
    private final Exchange exchange;
    private final Thread thread = new Thread(null, this::run, "rds4j-exchange", 0, false);
    private final DatagramHandler dispatcher = this::dispatch;
    private final AtomicBoolean turnTaken = new AtomicBoolean(true);
    private final Queue<Runnable> afterQueued = new ConcurrentLinkedQueue<>();

    /** Whether the own thread has the turn, or should get it. */
    private volatile boolean wanted = true;

    private volatile boolean callerSeen;

    /** What a caller has read and is not its own. It belongs to whoever has the turn. */
    private @Nullable Frame handedOver;

    /** The own thread's. */
    private boolean steppedAside;

    Receiver(RdsSocket socket, Exchange exchange) {
        this.socket = socket;
        this.exchange = exchange;
    }

    void start() {
        thread.setDaemon(true);
        thread.start();
    }

    boolean isThisThread() {
        return Thread.currentThread() == thread;
    }

    /** Waits until the input has ended, and all of it has been dealt with. */
    void awaitEnd(long deadlineNanos) throws InterruptedException {
        wake();
        TimeUnit.NANOSECONDS.timedJoin(thread, deadlineNanos - System.nanoTime());
    }

    /** Has the own thread take the turn back. */
    void wake() {
        if (!wanted) {
            wanted = true;
            LockSupport.unpark(thread);
        }
    }

    /** Runs {@code task} when the datagrams that have arrived by now have been dealt with. */
    void afterQueued(Runnable task) {
        afterQueued.add(task);
        wake();
    }

    /** For the own thread, before it completes a call whose caller waits: that one may well read the next reply. */
    void stepAsideIf(BooleanSupplier nothingElseIsExpected) {
        wanted = false; // First, so that no wake is lost.
        steppedAside = afterQueued.isEmpty() && nothingElseIsExpected.getAsBoolean();
        if (steppedAside) {
            callerSeen = true;
            turnTaken.set(false);
        } else {
            wanted = true;
        }
    }

    /** For a thread that is about to wait for {@code call}: reads the next datagram, if the turn is free. */
    void receiveFor(Call call, long patienceNanos) {
        if (isThisThread()) {
            throw new IllegalStateException("This thread receives the exchange's replies, so it cannot wait for one:"
                    + " give the handler or the callback an executor with threads of its own");
        } else if (wanted
                || !call.awaited
                || patienceNanos < TimeUnit.MILLISECONDS.toNanos(TICK_MILLIS)
                || Thread.currentThread().isInterrupted()
                || !turnTaken.compareAndSet(false, true)) {
            wake();
            return;
        }
        Frame own = null;
        try {
            callerSeen = true;
            if (handedOver == null && !call.isDone()) {
                socket.receive(datagram -> handedOver = Frame.read(datagram));
                if (handedOver != null && handedOver.kind() == Frame.REPLY && handedOver.id() == call.id) {
                    own = handedOver;
                    handedOver = null;
                    exchange.endCall(own);
                }
            }
        } catch (IOException tickOrEnd) {
            // The own thread goes on from here.
        } finally {
            turnTaken.set(false);
            if (own == null || !call.isDone()) {
                wanted = true;
                LockSupport.unpark(thread);
            }
        }
    }

    private void run() {
        while (true) {
            try {
                step();
            } catch (SocketTimeoutException | PortUnreachableException nothingCame) {
                // The second is for a connected socket. The calls learn of it from their watch.
            } catch (IOException ended) {
                exchange.onInputEnded(ended);
                return;
            } catch (RuntimeException | Error thrown) {
                report(thrown);
            }
        }
    }

    private void step() throws IOException {
        Thread.interrupted(); // A handler may have left it set, which would make every wait a spin.
        if (steppedAside) {
            awaitTurn();
        }
        Frame frame = handedOver;
        Runnable task;
        if (frame != null) {
            handedOver = null;
            exchange.onFrame(frame);
        } else if ((task = afterQueued.peek()) != null) {
            // More than can be queued, yet an end to it if datagrams keep coming.
            int most = socket.getReceiveBufferSize() / Frame.HEADER_BYTES * 4;
            while (most > 0 && socket.poll(dispatcher, 1) > 0) {
                most--;
            }
            afterQueued.remove();
            task.run();
        } else {
            socket.setSoTimeout(TICK_MILLIS);
            socket.receive(dispatcher);
        }
    }

    private void awaitTurn() {
        do {
            callerSeen = false;
            if (!wanted || turnTaken.get()) {
                LockSupport.parkNanos(this, NAP_NANOS);
            }
        } while ((!wanted && callerSeen) || !turnTaken.compareAndSet(false, true));
        wanted = true;
        steppedAside = false;
    }

    private void dispatch(Datagram datagram) {
        Frame frame = Frame.read(datagram);
        if (frame != null) {
            exchange.onFrame(frame);
        }
    }

    private void report(Throwable thrown) {
        try {
            thread.getUncaughtExceptionHandler().uncaughtException(thread, thrown);
        } catch (RuntimeException | Error ignored) {
            // The JVM ignores what such a handler throws too.
        }
    }
}
