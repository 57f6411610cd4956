package io.rds4j.transport.internal.sim;

import static io.rds4j.transport.internal.sim.Clock.SECONDS;

import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.SendQueue;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.queue.Ticket;
import java.util.ArrayDeque;
import java.util.function.Function;

/** The threads of one socket that send to one target, in each of the ways that the API has. In the node's turn. */
final class Sender {
    private static final long FOR_EVER = Long.MAX_VALUE;

    private final World world;
    private final SimSocket socket;
    private final SimNode node;
    private final Journal journal;

    /** What its main thread has yet to send. */
    private final ArrayDeque<Unsent> unsent = new ArrayDeque<>();

    private int openTickets;

    private record Unsent(Payload payload, SimSocket meantFor) {}

    Sender(World world, SimSocket socket, Target target) {
        this.world = world;
        this.socket = socket;
        node = socket.node();
        journal = world.ledger().open(socket, target);
    }

    Journal journal() {
        return journal;
    }

    /** Sends from the main thread, which waits for room: in the line, or as {@code whenWritable} does. */
    void send(int length, SimSocket meantFor) {
        if (socket.isOpen()) {
            unsent.add(new Unsent(world.ledger().newPayload(journal, length), meantFor));
            if (unsent.size() == 1) {
                carryOn();
            }
        }
    }

    /** Sends from a thread of its own, which leaves the line after {@code patienceNanos}. */
    void sendAside(int length, SimSocket meantFor, long patienceNanos) {
        Payload payload = world.ledger().newPayload(journal, length);
        if (socket.isOpen() && !trySend(payload.parts(), payload, meantFor)) {
            Send send = new Send(payload, FOR_EVER, () -> {});
            send.join(meantFor);
            world.clock().after(patienceNanos, () -> node.call(send::abandon));
        }
    }

    /** As {@code sendAsync}. Returns what withdraws it. */
    Runnable sendAsync(int length, SimSocket meantFor, long timeToLiveNanos) {
        if (!socket.isOpen()) {
            return () -> {};
        }
        Payload payload = world.ledger().newPayload(journal, length);
        Send send = new Send(payload, node.engine().timers().nowNanos() + timeToLiveNanos, () -> {});
        if (offer(flow -> flow.backlog().append(send))) {
            send.begin(meantFor).accepted = true;
        } else {
            world.note("future waits for room", journal);
            send.join(meantFor);
        }
        return send::withdraw;
    }

    /** Never waits. The source is as for {@link SendQueue#append}. */
    boolean trySend(Object source, Payload payload, SimSocket meantFor) {
        if (!offer(flow -> flow.backlog().append(source, 0, payload.length()))) {
            return false;
        }
        world.ledger().onSent(journal, flow(), payload, meantFor).accepted = true;
        long pendingBytes = pendingBytes();
        if (pendingBytes > Math.max(socket.endpoint().sendLimitBytes(), payload.length() + SendQueue.OVERHEAD_BYTES)) {
            throw new AssertionError(journal + " has " + pendingBytes + " bytes pending");
        }
        return true;
    }

    void cancel() {
        Flow flow = socket.endpoint().existingFlowTo(journal.target());
        if (socket.isOpen() && flow != null) {
            flow.giveUp(Failure.Cause.CANCELLED, "the application cancelled them");
        }
    }

    /** Whether every send has ended, and has met its fate. */
    boolean isQuiet() {
        return unsent.isEmpty() && openTickets == 0 && pendingBytes() == 0;
    }

    boolean hasOpenTickets() {
        return openTickets > 0;
    }

    private long pendingBytes() {
        Flow flow = socket.endpoint().existingFlowTo(journal.target());
        return flow == null ? 0 : flow.backlog().pendingBytes();
    }

    private Flow flow() {
        return socket.endpoint().flowTo(journal.target());
    }

    private boolean offer(Function<Flow, SendQueue.Outcome> append) {
        SendQueue.Outcome outcome;
        while ((outcome = append.apply(flow())) == SendQueue.Outcome.BATCH_FULL) {
            node.flush();
        }
        World.check(outcome != SendQueue.Outcome.CLOSED, "an open socket was given a closed flow");
        if (!outcome.isAccepted()) {
            world.note(outcome == SendQueue.Outcome.NO_MEMORY ? "no send memory" : "send blocked", journal);
        }
        return outcome.isAccepted();
    }

    private void carryOn() {
        for (Unsent next; socket.isOpen() && (next = unsent.peek()) != null; unsent.remove()) {
            if (trySend(next.payload().parts(), next.payload(), next.meantFor())) {
                continue;
            } else if (world.dice().oneIn(3)) {
                awaitRoom(flow(), next.payload().length());
            } else {
                new Send(next.payload(), FOR_EVER, this::resume).join(next.meantFor());
            }
            return;
        }
    }

    private void resume() {
        unsent.remove();
        carryOn();
    }

    private void awaitRoom(Flow flow, int length) {
        if (flow.backlog().hasRoom(length)) {
            node.execute(this::carryOn);
        } else {
            flow.roomWaiters().add(() -> node.execute(() -> awaitRoom(flow, length)));
        }
    }

    /** A thread's send that waits in the line, or one that has a future. */
    private final class Send extends Ticket {
        private final Payload payload;
        private final Runnable then;
        private Flow flow;
        private Journal.Entry entry;
        private boolean ended;

        Send(Payload payload, long deadlineNanos, Runnable then) {
            super(payload.parts(), 0, payload.length(), deadlineNanos);
            this.payload = payload;
            this.then = then;
        }

        Journal.Entry begin(SimSocket meantFor) {
            flow = flow();
            entry = world.ledger().onSent(journal, flow, payload, meantFor);
            openTickets++;
            if (hasOwnFate() && !world.weather().hasFaults()) {
                long leftNanos = deadlineNanos() - node.engine().timers().nowNanos();
                world.clock().after(leftNanos + SECONDS / 4, () -> entry.check(ended, "outlived its time to live"));
            }
            return entry;
        }

        void join(SimSocket meantFor) {
            World.check(flow().backlog().join(this).isAccepted(), "%s could not join the line", journal);
            begin(meantFor);
        }

        void abandon() {
            if (!ended && flow.backlog().abandon(this)) {
                takeBack("thread left the line");
            }
        }

        void withdraw() {
            if (ended) {
                return;
            } else if (flow.withdraw(this)) {
                takeBack("future withdrawn");
            } else {
                world.note("future too late to withdraw", journal);
            }
        }

        @Override
        public void onDone() {
            end(hasOwnFate() ? "future done" : "thread admitted from the line");
            entry.accepted = true;
            if (!hasOwnFate()) {
                node.wakeThread(() -> {
                    flow.backlog().announce();
                    then.run();
                });
            }
        }

        @Override
        public void onFailed(Failure failure) {
            entry.endedOnPurpose = failure.cause() == Failure.Cause.TIMED_OUT
                    && node.engine().timers().nowNanos() >= deadlineNanos();
            String event = entry.endedOnPurpose ? "future expired" : "future failed";
            end(hasOwnFate() ? event + (failure.mayHaveArrived() ? ", may have arrived" : "") : "thread turned away");
            // A thread is told why the backlog before it was given up. Its own datagram was never accepted.
            entry.onReport(hasOwnFate() ? failure : denial(failure.cause(), failure.detail()));
            node.execute(then);
        }

        @Override
        public void onUnreadable(RuntimeException thrown) {
            throw new AssertionError(thrown);
        }

        private void takeBack(String event) {
            end(event);
            entry.endedOnPurpose = true;
            entry.onReport(denial(Failure.Cause.CANCELLED, event));
        }

        private Failure denial(Failure.Cause cause, String detail) {
            return new Failure(journal.target().address(), cause, false, detail);
        }

        private void end(String event) {
            entry.check(!ended, "had its send ended twice");
            ended = true;
            openTickets--;
            world.note(event, world.isTracing() ? journal + " number " + entry.index : null);
        }
    }
}
