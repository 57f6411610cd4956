package io.rds4j.transport.internal.sim;

import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.queue.Message;
import io.rds4j.transport.internal.queue.ReceiveQueue;
import io.rds4j.transport.internal.queue.SendQueue;
import io.rds4j.transport.internal.queue.Target;
import io.rds4j.transport.internal.wire.Packing;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** An application's use of one endpoint. It blocks as threads do, so a wake-up that is lost leaves it stuck. */
final class SimSocket implements Endpoint.Observer {
    private final World world;
    private final SimNode node;
    private final Endpoint endpoint;
    private final boolean apart;
    private final ReceiveQueue inbox;
    private final Map<Target, Sender> senders = new LinkedHashMap<>();
    private Consumer<Arrival> onArrival = arrival -> {};
    private boolean open = true;
    private boolean inputEnded;
    private Arrival lastArrival;
    private long stalledUntilNanos;
    private long readBytesPerSecond = Network.UNLIMITED;

    /** A datagram that was read, and the socket that had sent it. */
    record Arrival(Target replyTo, SimSocket sender) {
        InetSocketAddress source() {
            return replyTo.address();
        }
    }

    SimSocket(World world, SimNode node, InetSocketAddress address, boolean apart) {
        this.world = world;
        this.apart = apart;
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

    /** Whether it belongs to one actor, and the others leave it alone. */
    boolean isApart() {
        return apart;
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
        return senders.values().stream().map(Sender::journal).toList();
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
        senderTo(to).send(length, meantFor);
    }

    Sender senderTo(InetSocketAddress to) {
        return senderTo(new Target(to));
    }

    Sender senderTo(Target to) {
        return senders.computeIfAbsent(to, target -> new Sender(world, this, target));
    }

    /** As {@code trySendToAll}. No two of the addresses may be able to mean the same socket. */
    void sendToAll(List<InetSocketAddress> to, int length) {
        Payload payload = world.ledger().newPayload(senderTo(to.get(0)).journal(), length);
        Message shared =
                open ? SendQueue.copyToShare(node.engine().pool(), node.engine().sendBudget(), payload.joined()) : null;
        if (shared != null) {
            to.forEach(address -> world.note(
                    senderTo(address).trySend(shared, payload, null) ? "shared send" : "shared send without room",
                    this));
            shared.release();
        }
    }

    void cancel(InetSocketAddress to) {
        senderTo(to).cancel();
    }

    /** Null before the first. */
    Arrival lastArrival() {
        return lastArrival;
    }

    /** Reads what is queued. Nothing may come after that. */
    void shutdownInput() {
        if (open) {
            endpoint.intake().shutDown();
            read(Integer.MAX_VALUE);
            inputEnded = true;
        }
    }

    /** Looks into the empty queue, as a thread does before it waits in {@code receive}. */
    void startReading() {
        read(1);
    }

    /** Reads nothing for a while. */
    void stall(long nanos) {
        stalledUntilNanos = Math.max(stalledUntilNanos, world.clock().nowNanos() + nanos);
    }

    /** Takes its time over each datagram. */
    void readAt(long bytesPerSecond) {
        readBytesPerSecond = bytesPerSecond;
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

            world.network().stopListening(node, endpoint.address());
            endpoint.close(lingerNanos, () -> {
                World.check(senders.values().stream().noneMatch(Sender::hasOpenTickets), "%s left a send open", this);
                node.onLingered(this);
            });
        }
    }

    /** Whether it has nothing to send, to read, or to hear the fate of. */
    boolean isQuiet() {
        return open
                && !inputEnded
                && !inbox.isReadable()
                && senders.values().stream().allMatch(Sender::isQuiet);
    }

    /** A socket holds twice its limit and one message more, apart from those that were slow and stepped aside. */
    void checkMemory(long asideBytes) {
        int largestBytes = Math.max(Packing.MAX_BYTES, node.engine().limits().maxDatagramBytes());
        if (endpoint.intake().queuedBytes()
                > 2L * endpoint.intake().limitBytes() + BufferPool.capacityFor(largestBytes) + asideBytes) {
            throw new AssertionError(this + " has queued " + endpoint.intake().queuedBytes() + " bytes");
        }
    }

    @Override
    public void onUndelivered(Message message, Failure failure) {
        world.note(
                "report " + failure.cause() + (failure.mayHaveArrived() ? ", may have arrived" : ""),
                world.isTracing() ? this + " " + message.datagrams() + " datagrams " + failure : null);
        Heap.spare(() -> world.ledger().onReport(this, message, failure));
    }

    @Override
    public void onUnreachable(Failure failure) {}

    @Override
    public String toString() {
        return node + ":" + endpoint.address().getPort();
    }

    private void awaitDatagram() {
        inbox.onChange(() -> {
            inbox.onChange(() -> {});
            node.execute(this::readSome);
        });
    }

    private void readSome() {
        if (!open) {
            return;
        }
        if (world.clock().nowNanos() < stalledUntilNanos) {
            world.clock().at(stalledUntilNanos, () -> node.call(this::readSome));
            return;
        }
        if (readBytesPerSecond != Network.UNLIMITED && inbox.isReadable()) {
            world.clock().after(read(1) * Clock.SECONDS / readBytesPerSecond, () -> node.call(this::readSome));
            return;
        }
        read(world.dice().oneOf(3, 40, 1_000));
        if (inbox.isReadable()) {
            node.execute(this::readSome);
        } else {
            awaitDatagram();
        }
    }

    /** Returns how many bytes that was. */
    private long read(int limit) {
        long bytes = 0;
        Message message;
        for (int i = 0; i < limit && (message = inbox.lockNext()) != null; i++) {
            int length = inbox.length(message);
            World.check(!inputEnded, "%s was delivered a datagram after its input had ended", this);
            Target replyTo = message.sender();
            SimSocket sender =
                    world.ledger().onRead(this, message, inbox.offset(message), length, inbox.followsGap(message));
            inbox.consume(message, length);
            inbox.unlock();
            lastArrival = new Arrival(replyTo, sender);
            onArrival.accept(lastArrival);
            bytes += length;
        }
        return bytes;
    }
}
