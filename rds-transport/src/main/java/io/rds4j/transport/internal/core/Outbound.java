package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.wire.Header;
import io.rds4j.transport.internal.wire.Kind;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A connection's sending half: takes from its flows in turn, numbers their messages, and keeps them until acked. */
public final class Outbound {
    private final Counters counters;
    private final ArrayDeque<Flow> line = new ArrayDeque<>(2);
    private final ArrayDeque<Message> unacknowledged = new ArrayDeque<>(2);
    private final ArrayDeque<Message> toResend = new ArrayDeque<>(0);
    private long nextSequence = 1;
    private long acknowledged;
    private long lastAckRequest;

    Outbound(Counters counters) {
        this.counters = counters;
    }

    /** Numbers the next message, if any flow has one. */
    public boolean next(OutgoingFrame outgoing) {
        for (Flow flow; (flow = line.poll()) != null; ) {
            flow.inLine = false;
            Message message = flow.takeMessage();
            if (message != null) {
                if (flow.backlog().leftMore()) {
                    addToLine(flow);
                }
                number(message, flow, outgoing);
                return true;
            }
        }
        return false;
    }

    /** Settles every message up to {@code ack}, and tells whether that was news. */
    public boolean acknowledge(long ack) throws ProtocolException {
        if (ack == acknowledged) {
            return false;
        }
        if (ack < acknowledged || ack >= nextSequence) {
            throw new ProtocolException("the peer acknowledged message " + ack + ", but only " + (acknowledged + 1)
                    + " to " + (nextSequence - 1) + " are outstanding");
        }
        acknowledged = ack;
        while (!unacknowledged.isEmpty() && unacknowledged.element().sequence <= ack) {
            Message message = unacknowledged.remove();
            if (toResend.peek() == message) {
                toResend.remove();
            }
            requireNonNull(message.flow).onAcknowledged(message);
        }
        return true;
    }

    /** Returns everything above the last ack, which must be exact and final, to its flows, and reuses the numbers. */
    public void takeBack() {
        counters.add(Counter.MESSAGES_TAKEN_BACK, unacknowledged.size());
        for (Message message; (message = unacknowledged.pollLast()) != null; ) {
            requireNonNull(message.flow).onTakenBack(message);
        }
        nextSequence = acknowledged + 1;
        lastAckRequest = acknowledged;
    }

    /** Counts from {@code sequence} instead of 1. Nothing may have been numbered yet. */
    public void startAt(long sequence) {
        nextSequence = sequence;
        acknowledged = sequence - 1;
    }

    /** A number for a message that belongs to no flow, and is not kept. */
    public long takeSequence() {
        return nextSequence++;
    }

    /** For a peer that never states its exact ack: has everything above the last one sent again, under its number. */
    public void rewind() {
        toResend.clear();
        toResend.addAll(unacknowledged);
    }

    /** Fills in the next message that {@link #rewind} has left, if any. They must all leave before a new number. */
    public boolean nextResend(OutgoingFrame outgoing) {
        Message message = toResend.poll();
        if (message == null) {
            return false;
        }
        describe(message, requireNonNull(message.flow), outgoing);
        counters.increment(Counter.MESSAGES_RESENT);
        return true;
    }

    public boolean hasResends() {
        return !toResend.isEmpty();
    }

    public Iterable<Message> unacknowledged() {
        return unacknowledged;
    }

    public boolean hasWaitingFlows() {
        return !line.isEmpty();
    }

    /** The number that the next message will get. */
    public long nextSequence() {
        return nextSequence;
    }

    public int unacknowledgedMessages() {
        return unacknowledged.size();
    }

    /** Whether a message with this number has left, and has been neither acknowledged nor taken back. */
    boolean isOutstanding(long sequence) {
        return sequence > acknowledged && sequence < nextSequence;
    }

    /** The flow of the message just after the ack, unless that message has been given up. */
    public @Nullable Flow flowAfterAck() {
        Message oldest = unacknowledged.peek();
        return oldest != null && oldest.sequence == acknowledged + 1 ? oldest.flow : null;
    }

    /** Whether an ack is outstanding that nothing has asked for yet. If so, the caller must ask. */
    boolean claimAckRequest() {
        if (unacknowledged.isEmpty() || lastAckRequest == nextSequence - 1) {
            return false;
        }
        lastAckRequest = nextSequence - 1;
        return true;
    }

    void addToLine(Flow flow) {
        if (!flow.inLine) {
            flow.inLine = true;
            line.add(flow);
        }
    }

    void removeFromLine(Flow flow) {
        if (flow.inLine) {
            flow.inLine = false;
            line.remove(flow);
        }
    }

    /** Hands over one flow's messages, oldest first. Their numbers stay used. */
    List<Message> remove(Flow flow) {
        List<Message> removed =
                unacknowledged.stream().filter(message -> message.flow == flow).toList();
        unacknowledged.removeIf(message -> message.flow == flow);
        toResend.removeIf(message -> message.flow == flow);
        return removed;
    }

    private static Header describe(Message message, Flow flow, OutgoingFrame outgoing) {
        int sourcePort = flow.endpoint().address().getPort();
        return outgoing.begin(message, message.length)
                .sequence(message.sequence)
                .ports(sourcePort, sourcePort == Endpoint.PING_PORT ? Endpoint.PING_PORT : flow.remotePort())
                .kind(message.packed ? Kind.PACKED : Kind.PLAIN);
    }

    private void number(Message message, Flow flow, OutgoingFrame outgoing) {
        message.sequence = nextSequence++;
        unacknowledged.add(message);
        Header header = describe(message, flow, outgoing);
        if (message.followsGap) {
            header.mark(Header.FOLLOWS_GAP);
        }
        if (flow.wantsAckFor(message)) {
            header.flags(Header.ACK_REQUIRED);
            lastAckRequest = message.sequence;
            counters.increment(Counter.ACKS_REQUESTED);
        }
        counters.increment(Counter.MESSAGES_SENT);
        counters.add(Counter.DATAGRAMS_SENT, message.datagrams);
        counters.add(Counter.BYTES_SENT, message.payloadBytes());
    }
}
