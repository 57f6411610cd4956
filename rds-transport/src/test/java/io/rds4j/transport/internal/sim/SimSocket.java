package io.rds4j.transport.internal.sim;

import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.ReceiveQueue;
import io.rds4j.transport.internal.queue.SendQueue;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.wire.Packing;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** An application's use of one endpoint. It blocks as threads do, so a wake-up that is lost leaves it stuck. */
final class SimSocket implements Endpoint.Observer {
    private final World world;
    private final SimNode node;
    private final Endpoint endpoint;
    private final ReceiveQueue inbox;
    private final Map<InetSocketAddress, Sender> senders = new LinkedHashMap<>();
    private Consumer<Arrival> onArrival = arrival -> {};
    private boolean open = true;
    private boolean vanished;
    private long stalledUntilNanos;

    /** A datagram that was read, and the socket that had sent it. */
    record Arrival(InetSocketAddress source, SimSocket sender) {}

    SimSocket(World world, SimNode node, InetSocketAddress address) {
        this.world = world;
        this.node = node;
        endpoint = node.engine().bind(address, this);
        inbox = endpoint.inbox();
        world.network().listen(node, address);
        awaitDatagram();
    }

    SimNode node() {
        return node;
    }

    Endpoint endpoint() {
        return endpoint;
    }

    boolean isOpen() {
        return open;
    }

    /** Where it listens. */
    List<InetSocketAddress> addresses() {
        return Network.addressesOf(node.machine(), endpoint.address());
    }

    InetSocketAddress address() {
        return addresses().get(0);
    }

    /** What it has sent to each address. */
    List<Journal> journals() {
        return senders.values().stream().map(sender -> sender.journal).toList();
    }

    void onArrival(Consumer<Arrival> action) {
        onArrival = action;
    }

    /**
     * Sends, and waits for room if need be. In the node's turn.
     *
     * @param meantFor the socket that alone may receive it, or null for whichever has the address by then
     */
    void send(InetSocketAddress to, int length, SimSocket meantFor) {
        if (open) {
            Sender sender = senders.computeIfAbsent(to, Sender::new);
            sender.unsent.add(new Unsent(sender.journal.trackableLength(length), meantFor));
            if (sender.unsent.size() == 1) {
                sender.carryOn();
            }
        }
    }

    void cancel(InetSocketAddress to) {
        Flow flow = endpoint.existingFlowTo(new Target(to));
        if (open && flow != null) {
            flow.giveUp(Failure.Cause.CANCELLED, "the application cancelled them");
        }
    }

    /** Reads nothing for a while. */
    void stall(long nanos) {
        stalledUntilNanos = Math.max(stalledUntilNanos, world.clock().nowNanos() + nanos);
    }

    void prolongStall(long nanos) {
        if (world.clock().nowNanos() < stalledUntilNanos) {
            stall(nanos);
        }
    }

    void close(long lingerNanos) {
        if (open) {
            world.trace(this + " closes");
            read(Integer.MAX_VALUE); // Or we could not tell whether what was acknowledged had been delivered.
            open = false;
            senders.values().forEach(sender -> sender.unsent.clear());
            world.network().stopListening(node, endpoint.address());
            endpoint.close(lingerNanos, () -> node.onLingered(this));
        }
    }

    /** Goes down with its process, so what is pending meets no fate. */
    void vanish() {
        journals().forEach(journal -> journal.onSenderDied(pendingBytes(journal.destination())));
        vanished = true;
        close(0);
    }

    /** Whether it has nothing to send, to read, or to hear the fate of. */
    boolean isQuiet() {
        return open
                && !inbox.isReadable()
                && senders.values().stream()
                        .allMatch(sender -> sender.unsent.isEmpty() && pendingBytes(sender.journal.destination()) == 0);
    }

    long pendingBytes(InetSocketAddress to) {
        Flow flow = endpoint.existingFlowTo(new Target(to));
        return flow == null ? 0 : flow.backlog().pendingBytes();
    }

    /** A message is admitted only below twice the limit. */
    void checkMemory() {
        int largestBytes = Math.max(Packing.MAX_BYTES, node.engine().limits().maxDatagramBytes());
        if (endpoint.intake().queuedBytes()
                >= 2L * endpoint.intake().limitBytes() + BufferPool.capacityFor(largestBytes)) {
            throw new AssertionError(this + " has queued " + endpoint.intake().queuedBytes() + " bytes");
        }
    }

    @Override
    public void onUndelivered(Message message, Failure failure) {
        if (!vanished) {
            world.note(
                    "report " + failure.cause() + (failure.mayHaveArrived() ? ", may have arrived" : ""),
                    world.isTracing() ? this + " " + message.datagrams() + " datagrams " + failure : null);
            InetSocketAddress to = failure.destination();
            senders.get(to).journal.onReport(message.copyDatagrams(), pendingBytes(to), failure);
        }
    }

    @Override
    public void onUnreachable(Failure failure) {}

    @Override
    public String toString() {
        return node + ":" + endpoint.address().getPort();
    }

    private void awaitDatagram() {
        inbox.waiters().add(() -> node.execute(this::readSome));
    }

    private void readSome() {
        if (!open) {
            return;
        }
        if (world.clock().nowNanos() < stalledUntilNanos) {
            world.clock().at(stalledUntilNanos, () -> node.call(this::readSome));
            return;
        }
        read(world.dice().oneOf(3, 40, 1_000));
        if (inbox.isReadable()) {
            node.execute(this::readSome);
        } else {
            awaitDatagram();
        }
    }

    private void read(int limit) {
        Message message;
        for (int i = 0; i < limit && (message = inbox.lockNext()) != null; i++) {
            int length = inbox.length(message);
            InetSocketAddress source = message.source();
            SimSocket sender =
                    world.ledger().onRead(this, message, inbox.offset(message), length, inbox.followsGap(message));
            inbox.consume(message, length);
            inbox.unlock();
            onArrival.accept(new Arrival(source, sender));
        }
    }

    private record Unsent(int length, SimSocket meantFor) {}

    /** A thread that sends to one address. */
    private final class Sender {
        final Journal journal;
        final ArrayDeque<Unsent> unsent = new ArrayDeque<>();

        Sender(InetSocketAddress to) {
            journal = world.ledger().open(SimSocket.this, to);
        }

        void carryOn() {
            while (!unsent.isEmpty()) {
                Flow flow = endpoint.flowTo(journal.destination());
                int length = unsent.element().length();
                switch (flow.backlog().append(journal.nextPayload(length), 0, length)) {
                    case JOINED, FIRST -> onAccepted(flow, unsent.remove());
                    case BATCH_FULL -> node.engine().flush();
                    case CLOSED -> throw new AssertionError("an open socket was given a closed flow");
                    case NO_ROOM, NO_MEMORY -> {
                        world.note(flow.backlog().pendingBytes() == 0 ? "no send memory" : "send blocked", journal);
                        awaitRoom(flow, length);
                        return;
                    }
                }
            }
        }

        private void awaitRoom(Flow flow, int length) {
            if (flow.backlog().hasRoom(length)) {
                node.execute(this::carryOn);
            } else {
                flow.roomWaiters().add(() -> node.execute(() -> awaitRoom(flow, length)));
            }
        }

        private void onAccepted(Flow flow, Unsent datagram) {
            journal.onAccepted(datagram.length(), datagram.meantFor());
            long pendingBytes = flow.backlog().pendingBytes();
            if (pendingBytes > Math.max(endpoint.sendLimitBytes(), datagram.length() + SendQueue.OVERHEAD_BYTES)) {
                throw new AssertionError(journal + " has " + pendingBytes + " bytes pending");
            }
        }
    }
}
