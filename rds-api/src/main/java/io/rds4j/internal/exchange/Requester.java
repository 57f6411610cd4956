package io.rds4j.internal.exchange;

import static java.util.Objects.requireNonNull;

import io.rds4j.PeerEvent;
import io.rds4j.RdsSocket;
import io.rds4j.UndeliveredException;
import io.rds4j.Watch;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The asking end: matches answers to calls, and ends the calls that will get none. Whoever {@linkplain #take takes} a
 * call completes it. Neither the socket nor a future is called under the lock, since both may run callbacks.
 */
final class Requester {
    /** A callee that has answered this lately has a link and room, so a datagram to it leaves at once. */
    private static final long LIVELY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** Deadlines that lie closer together than this are met in one pass over the calls. */
    private static final long SWEEP_STEP_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    private static final long SHORTAGE_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** How long the node has to find out by itself which datagrams a lost callee did not get. */
    private static final long VERDICT_MILLIS = 1000;

    /** The sweep withdraws a late datagram. If the node did, the sweep might not have heard of it yet. */
    private static final Duration TIME_TO_LIVE = Duration.ofDays(1);

    final Quota quota = new Quota();
    private final RdsSocket socket;
    private final Receiver receiver;
    private final ScheduledExecutorService timer;
    private final AtomicLong nextId = new AtomicLong(ThreadLocalRandom.current().nextLong());
    private final Map<Long, Call> calls = new HashMap<>();
    private final Map<SocketAddress, Callee> callees = new HashMap<>();
    private final Map<Long, Callee> greeted = new HashMap<>();
    private @Nullable Future<?> sweep;
    private long sweepNanos;

    Requester(RdsSocket socket, Receiver receiver, ScheduledExecutorService timer) {
        this.socket = socket;
        this.receiver = receiver;
        this.timer = timer;
    }

    Call request(ByteBuffer data, SocketAddress to, long timeoutNanos) {
        long nowNanos = System.nanoTime();
        Call call = new Call(this, receiver, nextId.getAndIncrement(), data, to, nowNanos + timeoutNanos);
        String refusal;
        Callee stranger = null;
        boolean ready = false;
        boolean lively = false;
        synchronized (this) {
            sweepBy(call.deadlineNanos); // First, since it may have to start a thread.
            refusal = quota.tryTake(to, call.length);
            if (refusal == null) {
                Callee callee = callees.get(to);
                if (callee == null) {
                    stranger = meet(to);
                    callee = stranger;
                }
                enter(call, callee);
                ready = callee.ready;
                lively = nowNanos - callee.answeredNanos < LIVELY_NANOS;
            }
        }
        if (refusal != null) {
            call.fail(refusal, false);
        } else if (ready) {
            send(call, lively);
        } else if (stranger != null) {
            try {
                startWatching(stranger);
            } catch (OutOfMemoryError | StackOverflowError shortage) {
                // The call stands, and the timer will do it.
            }
        }
        return call;
    }

    /** Forgets a call, and returns false if someone else has been quicker. */
    synchronized boolean take(Call call) {
        Callee callee = call.callee;
        if (callee == null) {
            return false;
        }
        call.callee = null;
        call.frame = null;
        calls.remove(call.id);
        callee.calls--;
        if (!callee.ready && callee.held.remove(call) && callee.calls == 0) {
            sweepBy(System.nanoTime());
        }
        quota.giveBack(call.to, call.length);
        return true;
    }

    /** Takes the call that {@code answer} ends, unless it is over or the answer is from anyone but its callee. */
    synchronized @Nullable Call takeAnswered(Frame answer) {
        Call call = calls.get(answer.id());
        Callee callee = call == null ? null : call.callee;
        if (call == null
                || callee == null
                || call.frame != null
                || !answer.sender().equals(callee.sender)) {
            return null;
        }
        callee.answeredNanos = System.nanoTime();
        take(call);
        return call;
    }

    synchronized boolean isIdle() {
        return calls.isEmpty();
    }

    void onWelcome(Frame welcome) {
        Callee callee;
        synchronized (this) {
            callee = greeted.get(welcome.id());
            if (callee == null || !welcome.node().equals(callee.node)) {
                return;
            }
            greeted.remove(welcome.id());
            callee.sender = welcome.sender();
            callee.answeredNanos = System.nanoTime() - LIVELY_NANOS;
        }
        persist(() -> {
            for (Call call; (call = nextHeld(callee)) != null; ) {
                send(call, false);
            }
        });
    }

    void onUndelivered(long id, boolean mayHaveArrived, String detail) {
        Call call;
        synchronized (this) {
            call = calls.get(id);
        }
        if (call != null) {
            call.mayArrive = mayHaveArrived;
            timer.execute(() -> fail(call, detail));
        }
    }

    /** Fails every call, now and later. */
    void end(String why) {
        List<Call> open;
        List<Callee> known;
        synchronized (this) {
            quota.close(why);
            open = List.copyOf(calls.values());
            known = List.copyOf(callees.values());
            if (sweep != null) {
                sweep.cancel(false);
            }
        }
        known.forEach(this::retire);
        open.forEach(call -> fail(call, why));
    }

    /** The caller goes on to watch it. The timer's thread stands in, whatever becomes of the caller's stack. */
    private Callee meet(SocketAddress address) {
        Callee stranger = new Callee(address, nextId.getAndIncrement());
        Future<?> unused = timer.schedule(
                () -> persist(() -> startWatching(stranger)), SHORTAGE_RETRY_NANOS, TimeUnit.NANOSECONDS);
        callees.put(address, stranger);
        return stranger;
    }

    private void enter(Call call, Callee callee) {
        call.callee = callee;
        callee.calls++;
        calls.put(call.id, call);
        if (!callee.ready) {
            callee.held.add(call);
        }
        if (!callee.ready || calls.size() > 1) {
            receiver.wake();
        }
    }

    private synchronized @Nullable Call nextHeld(Callee callee) {
        Iterator<Call> first = callee.held.iterator();
        if (!first.hasNext()) {
            callee.ready = true;
            return null;
        }
        Call call = first.next();
        first.remove();
        return call;
    }

    /** A datagram with a fate of its own can be withdrawn, but travels alone and wakes a thread when it has arrived. */
    private void send(Call call, boolean leavesAtOnce) {
        ByteBuffer frame;
        SocketAddress sender;
        Callee callee;
        synchronized (this) {
            callee = call.callee;
            if (callee == null || callee.retired) {
                return;
            }
            frame = requireNonNull(call.frame);
            sender = requireNonNull(callee.sender);
            call.frame = null;
            call.mayArrive = true;
            callee.sending++;
        }
        try {
            if (leavesAtOnce && frame.remaining() <= Call.MAX_PLAIN_BYTES && socket.trySend(frame, sender)) {
                return;
            }
            CompletableFuture<Void> fate = socket.sendAsync(frame, sender, TIME_TO_LIVE);
            call.fate = fate;
            CompletableFuture<?> unused = fate.whenComplete((delivered, failure) -> {
                if (failure instanceof IOException lost) {
                    boolean mayHaveArrived = lost instanceof UndeliveredException told && told.mayHaveArrived();
                    onUndelivered(call.id, mayHaveArrived, String.valueOf(lost.getMessage()));
                }
            });
            if (call.isDone()) {
                call.withdraw();
            }
        } catch (IOException | IllegalArgumentException notAccepted) {
            onUndelivered(call.id, false, String.valueOf(notAccepted.getMessage()));
        } finally {
            String lostBecause;
            synchronized (this) {
                lostBecause = --callee.sending == 0 ? callee.lostBecause : null;
            }
            if (lostBecause != null) {
                settle(callee, lostBecause);
            }
        }
    }

    private void fail(Call call, String why) {
        if (take(call)) {
            persist(() -> call.fail(why, call.withdraw()));
        }
    }

    private void startWatching(Callee callee) {
        synchronized (this) {
            if (!callee.needsWatch()) {
                return;
            }
        }
        Watch watch;
        try {
            watch = socket.watch(callee.address, event -> persist(() -> onEvent(callee, event)));
        } catch (RuntimeException unusable) {
            retire(callee);
            failCallsTo(callee, "the peer cannot be watched, which an exchange needs: " + unusable.getMessage());
            return;
        }
        synchronized (this) {
            if (callee.needsWatch()) {
                callee.watch = watch;
                return;
            }
        }
        watch.close();
    }

    private void onEvent(Callee callee, PeerEvent event) {
        if (!event.isUp()) {
            lose(callee, "the peer is down: " + event.detail());
        } else if (event.nodeName().isEmpty()) {
            lose(callee, "the peer runs rds4j 0.1.0, which has no exchange: upgrade it");
        } else {
            greet(callee, event.node());
        }
    }

    private void greet(Callee callee, UUID node) {
        synchronized (this) {
            if (callee.retired) {
                return;
            }
            callee.node = node;
            greeted.put(callee.helloId, callee);
        }
        CompletableFuture<Void> hello;
        try {
            hello = socket.sendAsync(Frame.write(Frame.HELLO, callee.helloId, ""), callee.address, TIME_TO_LIVE);
        } catch (IllegalArgumentException connectedElsewhere) {
            lose(callee, String.valueOf(connectedElsewhere.getMessage()));
            return;
        }
        CompletableFuture<?> unused = hello.whenComplete((delivered, failure) -> {
            if (failure instanceof IOException lost) {
                lose(callee, String.valueOf(lost.getMessage()));
            }
        });
        synchronized (this) {
            if (!callee.retired) {
                callee.hello = hello;
                return;
            }
        }
        hello.cancel(false);
    }

    private void lose(Callee callee, String why) {
        if (!retire(callee)) {
            return;
        }
        synchronized (this) {
            callee.lostBecause = why;
            if (callee.sending > 0) {
                return; // The last of those threads settles it.
            }
        }
        settle(callee, why);
    }

    /** Its calls fail only when the node has reported those that did not arrive, and its last answers have been read. */
    private void settle(Callee callee, String why) {
        SocketAddress sender = callee.sender;
        if (sender == null) {
            timer.execute(() -> failCallsTo(callee, why));
            return;
        }
        Future<?> impatience = timer.schedule(() -> socket.cancelSentTo(sender), VERDICT_MILLIS, TimeUnit.MILLISECONDS);
        CompletableFuture<?> unused = socket.whenDelivered(sender).whenComplete((settled, failure) -> {
            impatience.cancel(false);
            receiver.afterQueued(() -> failCallsTo(callee, why));
        });
    }

    private void failCallsTo(Callee callee, String why) {
        List<Call> lost;
        synchronized (this) {
            lost = calls.values().stream().filter(call -> call.callee == callee).toList();
        }
        lost.forEach(call -> fail(call, why));
    }

    /** The next request to its address starts afresh, and so never fails on old news. Returns false the second time. */
    private boolean retire(Callee callee) {
        synchronized (this) {
            if (callee.retired) {
                return false;
            }
            unlist(callee);
        }
        release(callee);
        return true;
    }

    private void unlist(Callee callee) {
        callee.retired = true;
        callees.remove(callee.address);
        greeted.remove(callee.helloId);
    }

    private static void release(Callee retired) {
        if (retired.watch != null) {
            retired.watch.close();
        }
        if (retired.hello != null) {
            retired.hello.cancel(false);
        }
    }

    /** One timer serves all the calls, and most calls find it early enough. */
    private void sweepBy(long nanos) {
        if (sweep == null || nanos - sweepNanos < -SWEEP_STEP_NANOS) {
            if (sweep != null) {
                sweep.cancel(false);
            }
            long delayNanos = Math.min(nanos - System.nanoTime(), IDLE_NANOS);
            sweepNanos = System.nanoTime() + delayNanos;
            sweep = timer.schedule(() -> persist(this::sweep), delayNanos, TimeUnit.NANOSECONDS);
        }
    }

    private void sweep() {
        Map<Call, String> late = new LinkedHashMap<>();
        List<Callee> unused = new ArrayList<>();
        synchronized (this) {
            if (sweep != null) {
                sweep.cancel(false); // If it is not this one, there would be two from now on.
                sweep = null;
            }
            long nowNanos = System.nanoTime();
            long nextNanos = IDLE_NANOS;
            for (Call call : calls.values()) {
                if (call.deadlineNanos - nowNanos > 0) {
                    nextNanos = Math.min(nextNanos, call.deadlineNanos - nowNanos);
                } else {
                    late.put(call, describeTimeout(requireNonNull(call.callee)));
                }
            }
            for (Callee callee : callees.values()) {
                if (callee.calls == 0 && (callee.sender == null || nowNanos - callee.answeredNanos >= IDLE_NANOS)) {
                    unused.add(callee);
                }
            }
            unused.forEach(this::unlist);
            if (!callees.isEmpty() || !calls.isEmpty()) {
                sweepBy(nowNanos + Math.max(nextNanos, SWEEP_STEP_NANOS));
            }
        }
        unused.forEach(Requester::release);
        late.forEach(this::fail);
    }

    private static String describeTimeout(Callee callee) {
        if (callee.sender != null) {
            return "it timed out";
        }
        return callee.node == null
                ? "it timed out before the peer could be reached"
                : "it timed out before the socket there had answered as an RdsExchange";
    }

    /** Sits out a full heap, for a step that calls depend on and that nobody else would repeat. */
    private static void persist(Runnable step) {
        while (true) {
            try {
                step.run();
                return;
            } catch (OutOfMemoryError shortage) {
                LockSupport.parkNanos(SHORTAGE_RETRY_NANOS);
            }
        }
    }
}
