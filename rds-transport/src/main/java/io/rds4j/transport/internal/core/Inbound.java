package io.rds4j.transport.internal.core;

import static java.util.Objects.requireNonNull;

import io.rds4j.stats.internal.Counter;
import io.rds4j.transport.internal.wire.Header;
import io.rds4j.transport.internal.wire.Kind;
import io.rds4j.transport.internal.wire.Packing;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** A connection's receiving half: puts one message together at a time, straight in its inbox's memory. */
public final class Inbound {
    /** Where a message stands. */
    public enum Status {
        INCOMPLETE,
        DELIVERED,
        NO_PORT,
        FULL,
        TOO_LARGE
    }

    private final Engine engine;
    private final Connection connection;
    private final Header first = new Header();
    private @Nullable ReceiveQueue inbox;
    private @Nullable Message message;
    private int filledBytes;

    Inbound(Engine engine, Connection connection) {
        this.engine = engine;
        this.connection = connection;
    }

    /** Whether a message has begun and has neither been delivered nor refused. */
    public boolean isUnderWay() {
        return message != null;
    }

    /** Charges the whole message at its first fragment, so that no later one waits for memory; or refuses it. */
    public Status begin(Header header) throws ProtocolException {
        int length = header.length();
        boolean packed = header.kind() == Kind.PACKED;
        if (length < 0 || (packed ? length > Packing.MAX_BYTES : header.kind() != Kind.PLAIN)) {
            throw new ProtocolException("the peer began a message of kind " + header.kind() + " and "
                    + Integer.toUnsignedString(length) + " bytes");
        }
        Endpoint endpoint = engine.endpointAt(connection.localIp(), header.destinationPort());
        if (endpoint == null) {
            return Status.NO_PORT;
        }
        if (!packed && length > engine.limits().maxDatagramBytes()) {
            return Status.TOO_LARGE;
        }
        Message reserved = endpoint.inbox().reserve(length, connection);
        if (reserved == null) {
            return Status.FULL;
        }
        reserved.length = length;
        reserved.packed = packed;
        reserved.followsGap = header.hasMark(Header.FOLLOWS_GAP);
        first.copyFrom(header);
        inbox = endpoint.inbox();
        message = reserved;
        filledBytes = 0;
        return Status.INCOMPLETE;
    }

    /** Adds a fragment, the first included, and delivers the message if that was its last. */
    public Status add(Header header, DirectBuffer payload, int offset, int length) throws ProtocolException {
        Message target = message;
        if (target == null
                || header.sequence() != first.sequence()
                || header.length() != target.length
                || length > target.length - filledBytes
                || (length == 0 && target.length > 0)) {
            throw new ProtocolException(
                    "a fragment of message " + header.sequence() + " does not fit what came before");
        }
        target.buffer().putBytes(target.offset() + filledBytes, payload, offset, length);
        filledBytes += length;
        return filledBytes < target.length ? Status.INCOMPLETE : deliver(target, requireNonNull(inbox));
    }

    /** Drops a message that is under way. */
    public void abandon() {
        if (message != null) {
            requireNonNull(inbox).cancel(message);
            message = null;
        }
    }

    private Status deliver(Message whole, ReceiveQueue target) throws ProtocolException {
        if (target.isClosed()) {
            abandon();
            return Status.NO_PORT;
        }
        // Checked in our own copy, which the peer cannot change afterwards.
        whole.datagrams = whole.packed ? Packing.count(whole.buffer(), whole.offset(), whole.length) : 1;
        InetSocketAddress routed = engine.routes().sourceOf(connection, first.sourcePort());
        whole.source = target.sourceToShow(routed, connection.remoteIp(), first.sourcePort());
        whole.sender = connection.peer();
        message = null;
        engine.counters().increment(Counter.MESSAGES_RECEIVED);
        engine.counters().add(Counter.DATAGRAMS_RECEIVED, whole.datagrams);
        engine.counters().add(Counter.BYTES_RECEIVED, whole.payloadBytes());
        target.deliver(whole, connection);
        return Status.DELIVERED;
    }
}
