package io.rds4j.transport.internal.remote;

import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.wire.Cookie;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The cookies whose use has yet to be told to their owners. Each is added just before a datagram is sent, and each of a
 * flow's messages takes the oldest, so it leaves with that datagram or an earlier one. No message needs a field for it.
 */
public final class UsedKeys {
    private final Map<Pair, Line> lines = new HashMap<>();

    private record Pair(int localPort, InetSocketAddress owner) {}

    private static final class Line {
        final ArrayDeque<Cookie> cookies = new ArrayDeque<>(2);
        private final Flow flow;
        private final @Nullable Failure giveUpBefore;

        Line(Flow flow) {
            this.flow = flow;
            giveUpBefore = flow.lastGiveUp();
        }

        /** Its datagrams will never leave. Told much later, a key might have passed to another region. */
        @SuppressWarnings("ReferenceEquality") // Each give-up is a new object.
        boolean isStale() {
            return flow.lastGiveUp() != giveUpBefore
                    || (flow.backlog().isClosed() && flow.backlog().pendingBytes() == 0);
        }
    }

    UsedKeys() {}

    /** Comes when no frame can overtake the operation. The endpoint must not be closed. */
    public void add(Endpoint endpoint, InetSocketAddress owner, UUID secret) {
        Cookie cookie = Keys.cookieIn(secret, owner.getAddress());
        if (cookie != null) {
            lines.values().removeIf(Line::isStale);
            lines.computeIfAbsent(pairOf(endpoint, owner), pair -> new Line(endpoint.flowTo(owner)))
                    .cookies
                    .add(cookie);
        }
    }

    /** Undoes an {@link #add} whose datagram was not accepted. Returns false if an earlier message has taken it. */
    public boolean withdraw(Endpoint endpoint, InetSocketAddress owner, UUID secret) {
        Pair pair = pairOf(endpoint, owner);
        Line line = lines.get(pair);
        boolean withdrawn = line != null && line.cookies.removeLastOccurrence(Keys.cookieIn(secret));
        if (line != null && line.cookies.isEmpty()) {
            lines.remove(pair);
        }
        return withdrawn;
    }

    /** What a message that has just been numbered should tell of, if anything. */
    public @Nullable Cookie take(int localPort, InetAddress ownerIp, int ownerPort) {
        if (lines.isEmpty()) {
            return null;
        }
        Pair pair = new Pair(localPort, new InetSocketAddress(ownerIp, ownerPort));
        Line line = lines.get(pair);
        Cookie cookie = line == null || line.isStale() ? null : line.cookies.remove();
        if (line != null && (cookie == null || line.cookies.isEmpty())) {
            lines.remove(pair);
        }
        return cookie;
    }

    private static Pair pairOf(Endpoint endpoint, InetSocketAddress owner) {
        return new Pair(endpoint.address().getPort(), owner);
    }
}
