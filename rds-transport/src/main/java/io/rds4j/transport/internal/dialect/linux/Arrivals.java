package io.rds4j.transport.internal.dialect.linux;

import io.rds4j.cong.internal.CongestionMap;
import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.core.Engine;
import io.rds4j.transport.internal.core.Inbound;
import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.wire.Header;
import java.lang.System.Logger.Level;
import java.net.ProtocolException;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A connection's receiving half, by the kernel's rules: a message is a duplicate if and only if it is flagged as resent
 * and its number is below the expected one. Any other is accepted, even if that moves the expected number back.
 *
 * <p>A kernel takes nothing back, so a message that finds no memory holds up its link until there is some.
 */
final class Arrivals {
    private static final byte[] NO_MAP = {};

    /** What becomes of the message that is under way. */
    private enum Fate {
        NONE,
        DELIVER,
        MAP,
        PING_OR_PONG,
        DUPLICATE,
        DISCARD,
        /** Flagged as a map, but of another length. It does not count as a message. */
        IGNORE
    }

    private final Engine engine;
    private final LinuxConnection connection;
    private final Inbound inbound;
    private final MemoryExtensions extensions;
    private final Timers.Timer retryTimer;
    private final Header first = new Header();

    /** The datagram as its socket will have it, which is longer than the message by its {@link #key}. */
    private final Header datagram = new Header();

    private byte @Nullable [] key;
    private Fate fate = Fate.NONE;
    private int leftBytes;
    private byte[] map = NO_MAP;
    private long expected;
    private long ack;
    private boolean heldBack;
    private boolean resting;

    Arrivals(Engine engine, LinuxConnection connection, Inbound inbound, MemoryExtensions extensions, long expected) {
        this.engine = engine;
        this.connection = connection;
        this.inbound = inbound;
        this.extensions = extensions;
        this.expected = expected;
        retryTimer = engine.timers().newTimer(() -> {
            resting = false;
            connection.onLinkReady();
        });
    }

    long expected() {
        return expected;
    }

    /** The last message dealt with on this link. An older one might mean something else to a peer that has restarted. */
    long ack() {
        return ack;
    }

    /** Whether a message is waiting for memory. */
    boolean isHeldBack() {
        return heldBack;
    }

    /** Whether it is too early to offer that message again. The link is polled when it is time. */
    boolean isResting() {
        return resting;
    }

    /** Must precede a message's first {@link #add}, and may precede any. If false, the link keeps it and all after it. */
    boolean admit(Header header) throws ProtocolException {
        if (fate == Fate.NONE && !resting) {
            if (header.length() < 0 || header.length() > LinuxDialect.MAX_DATAGRAM_BYTES) {
                throw new ProtocolException("the peer began a message of " + Integer.toUnsignedString(header.length())
                        + " bytes, which no Linux kernel does");
            }
            leftBytes = header.length();
            fate = decide(first.copyFrom(header).clearPadding());
            noteHeldBack(fate == Fate.NONE);
        }
        return fate != Fate.NONE;
    }

    /** Takes the next piece of the admitted message. */
    void add(Header header, DirectBuffer payload, int offset, int length) throws ProtocolException {
        if (!continuesFirst(header) || length > leftBytes || (length == 0 && leftBytes > 0)) {
            throw new ProtocolException(
                    "a fragment of message " + header.sequence() + " does not fit what came before");
        }
        if (length == leftBytes && (fate == Fate.DELIVER || fate == Fate.DISCARD)) {
            extensions.onLastFragment(first);
        }
        if (fate == Fate.MAP) {
            payload.getBytes(offset, map, map.length - leftBytes, length);
        } else if (length > 0 || key == null) {
            deliver(payload, offset, length);
        }
        leftBytes -= length;
        if (leftBytes == 0) {
            if (key != null) {
                deliver(new SafeBuffer(key), 0, key.length);
            }
            complete();
        }
    }

    void onLinkLost() {
        fate = Fate.NONE;
        map = NO_MAP;
        ack = 0;
        noteHeldBack(false);
    }

    private void deliver(DirectBuffer piece, int offset, int length) throws ProtocolException {
        if (fate == Fate.DELIVER && inbound.add(datagram, piece, offset, length) == Inbound.Status.NO_PORT) {
            fate = Fate.DISCARD;
        }
    }

    private Fate decide(Header header) throws ProtocolException {
        key = null;
        if (header.flags() == Header.CONGESTION_MAP) {
            if (header.length() != CongestionMap.MAX_BYTES) {
                return Fate.IGNORE;
            }
            map = new byte[CongestionMap.MAX_BYTES];
            return Fate.MAP;
        }
        if (header.hasFlag(Header.RETRANSMITTED) && Long.compareUnsigned(header.sequence(), expected) < 0) {
            return Fate.DUPLICATE;
        }
        if (header.sourcePort() == RdsPorts.PING || header.destinationPort() == RdsPorts.PING) {
            return Fate.PING_OR_PONG;
        }
        key = extensions.keyOf(header);
        datagram.copyFrom(header).length(header.length() + (key == null ? 0 : key.length));
        return switch (inbound.begin(datagram)) {
            case INCOMPLETE, DELIVERED -> Fate.DELIVER;
            case FULL -> Fate.NONE;
            case NO_PORT, GONE, NO_START -> Fate.DISCARD;
            case TOO_LARGE -> {
                String advice = datagram.length() > LinuxDialect.MAX_DATAGRAM_BYTES
                        ? "with the key for its cookie it is over 1 MiB, so send less beside a cookie"
                        : "raise maxDatagramBytes";
                engine.host().log(Level.WARNING, "Discarded a datagram from " + connection + ": " + advice);
                yield Fate.DISCARD;
            }
        };
    }

    private void complete() throws ProtocolException {
        Fate completed = fate;
        fate = Fate.NONE;
        switch (completed) {
            case MAP -> {
                connection.onPeerMap(map);
                map = NO_MAP;
            }
            case PING_OR_PONG -> connection.onPingOrPong(first.sourcePort(), first.destinationPort());
            case DUPLICATE -> engine.counters().increment(Counter.DUPLICATES_DISCARDED);
            case DISCARD -> engine.counters().increment(Counter.DATAGRAMS_DISCARDED);
            case DELIVER, IGNORE, NONE -> {}
        }
        if (first.flags() != Header.CONGESTION_MAP) {
            expected = completed == Fate.DUPLICATE ? expected : first.sequence() + 1;
            ack = first.sequence();
            connection.onAckDue(first.hasFlag(Header.ACK_REQUIRED));
        }
    }

    private boolean continuesFirst(Header header) {
        return header.sequence() == first.sequence()
                && header.length() == first.length()
                && header.sourcePort() == first.sourcePort()
                && header.destinationPort() == first.destinationPort();
    }

    private void noteHeldBack(boolean held) {
        if (held && !heldBack) {
            engine.counters().increment(Counter.LINKS_HELD_BACK);
            connection.onBacklogBegun();
        }
        heldBack = held;
        resting = held;
        if (held) {
            retryTimer.armWithin(Limits.MEMORY_RETRY_NANOS);
        } else {
            retryTimer.cancel();
        }
    }
}
