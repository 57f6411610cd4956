package io.rds4j.transport.internal.dialect.linux;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.core.Connection;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.OutgoingFrame;
import io.rds4j.transport.internal.core.Sideband;
import io.rds4j.transport.internal.remote.Keys;
import io.rds4j.transport.internal.remote.Memory;
import io.rds4j.transport.internal.ring.Adapter;
import io.rds4j.transport.internal.ring.RingLink;
import io.rds4j.transport.internal.wire.Cookie;
import io.rds4j.transport.internal.wire.Header;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One connection's remote memory, by Linux's rules. A key of ours at the end of a datagram leaves as a cookie in the
 * header instead, and a cookie that arrives becomes a key at the end of its datagram. So an application passes keys as
 * it does on any other transport.
 */
final class MemoryExtensions {
    private final Memory memory;
    private final Connection connection;
    private final Ends ends;

    /** The used keys that unacknowledged messages tell of, by sequence number, for a resend to tell again. */
    private final NavigableMap<Long, Cookie> told = new TreeMap<>();

    private @Nullable Adapter adapter;
    private @Nullable Sideband session;

    /** A message, and the window that it waits for. */
    private final OutgoingFrame held = new OutgoingFrame();

    private Adapter.@Nullable Window awaited;

    MemoryExtensions(Memory memory, Connection connection, Ends ends) {
        this.memory = memory;
        this.connection = connection;
        this.ends = ends;
    }

    void onLinkUp(Link link) {
        adapter = link instanceof RingLink ring ? ring.queuePair().adapter() : null;
    }

    void onLinkLost(String reason) {
        Sideband lost = session;
        session = null;
        adapter = null;
        awaited = null;
        held.end();
        if (lost != null) {
            lost.onLinkLost(reason);
        }
    }

    /** Carries our operations on the present link. It is never asked for a frame. */
    Sideband session() {
        if (session == null) {
            session = memory.openWithoutFrames(connection, adapter);
        }
        return session;
    }

    /**
     * Adds the extensions to a flow's message, which has its number. If the range of its key has yet to be pinned, it
     * takes the message out of the frame and {@linkplain #isHolding holds} it.
     */
    void onLeaving(OutgoingFrame message, boolean resent) {
        if (adapter != null) {
            Header header = message.header();
            Cookie used = resent ? told.get(header.sequence()) : takeUsedKey(header);
            if (used != null) {
                header.extensions().addUsedKey(used.remoteKey());
            }
            addCookieOrHold(message, adapter);
        }
    }

    /** Numbers leave in order, so no other may while it does. */
    boolean isHolding() {
        return awaited != null;
    }

    boolean canRelease() {
        return awaited != null && !awaited.isOpening();
    }

    /** Fills in the message that was held, unless it still is. */
    boolean release(OutgoingFrame message) {
        if (canRelease()) {
            move(held, message);
            addCookieOrHold(message, requireNonNull(adapter));
        }
        return !isHolding();
    }

    void onAcknowledged(long ack) {
        while (!told.isEmpty() && told.firstKey() <= ack) {
            told.pollFirstEntry();
        }
    }

    /** The key to end an arriving datagram with, if any. */
    byte @Nullable [] keyOf(Header header) {
        Cookie offer = adapter == null ? null : header.extensions().cookie();
        return offer == null ? null : Keys.encode(offer, ends.remote());
    }

    /** Acts on a datagram once, before anyone can read it. By a second time its key might be another grant's. */
    void onLastFragment(Header header) {
        if (adapter != null) {
            header.extensions().usedKey().ifPresent(key -> memory.cookies().onUsed(ends.local(), key));
        }
    }

    private void addCookieOrHold(OutgoingFrame message, Adapter present) {
        Chunk payload = message.payload();
        int bytesBeforeKey = message.header().length() - Keys.BYTES;
        if (payload == null || bytesBeforeKey < 0) {
            return;
        }
        int keyOffset = payload.offset() + bytesBeforeKey;
        awaited = memory.cookies().prepare(payload.buffer(), keyOffset, present, connection);
        if (awaited != null) {
            move(message, held);
            return;
        }
        Cookie offer = memory.cookies().lend(payload.buffer(), keyOffset, ends.local());
        if (offer != null) {
            message.header().length(bytesBeforeKey).extensions().addCookie(offer);
        }
    }

    private static void move(OutgoingFrame from, OutgoingFrame to) {
        to.begin(requireNonNull(from.payload()), from.header().length()).copyFrom(from.header());
        from.end();
    }

    private @Nullable Cookie takeUsedKey(Header header) {
        Cookie used = memory.usedKeys().take(header.sourcePort(), ends.remote(), header.destinationPort());
        if (used != null) {
            told.put(header.sequence(), used);
        }
        return used;
    }
}
