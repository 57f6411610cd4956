package io.rds4j.transport.internal.core;

import io.rds4j.transport.internal.queue.Peer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One attempt to find out who is at an address. */
public final class Dial {
    private final Routes routes;
    private final Destination destination;
    private final @Nullable InetAddress boundIp;
    private final InetSocketAddress address;
    private final long patienceNanos;
    private final @Nullable Consumer<Outcome> onEnded;
    private boolean ended;

    /** What the dials to one destination leave for the next. */
    static final class History {
        private boolean failed;
        private long firstRedialNanos = Timers.NEVER;
        private @Nullable InetAddress answeringIp;
    }

    /**
     * How a dial ended.
     *
     * @param isFinal whether the other side said no, rather than nothing
     * @param rejected whether one of the two nodes will not talk to the other
     */
    public record Outcome(String detail, boolean isFinal, boolean rejected) {
        /** The address's node is known now. */
        public static final Outcome ANSWERED = new Outcome("it answered, but its link did not hold", false, false);

        /** The address stands for a sender, and that is not who is there. */
        public static final Outcome STRANGER = new Outcome("it is no longer at that address", true, false);

        /** Nothing listens at the address. */
        public static Outcome refused() {
            return new Outcome("nothing listens on that TCP port", true, false);
        }

        public static Outcome rejected(String detail) {
            return new Outcome(detail, true, true);
        }

        public static Outcome failed(String detail) {
            return new Outcome(detail, false, false);
        }

        @SuppressWarnings("ReferenceEquality") // Equality would compare the text.
        public boolean isAnswer() {
            return this == ANSWERED;
        }

        @SuppressWarnings("ReferenceEquality")
        boolean isStranger() {
            return this == STRANGER;
        }
    }

    Dial(Routes routes, Destination destination, @Nullable InetAddress boundIp) {
        this.routes = routes;
        this.destination = destination;
        this.boundIp = boundIp;
        address = destination.address();
        patienceNanos = Timers.NEVER;
        onEnded = null;
    }

    private Dial(Dial whole, InetAddress ip, long patienceNanos, Consumer<Outcome> onEnded) {
        routes = whole.routes;
        destination = whole.destination;
        boundIp = whole.boundIp;
        address = new InetSocketAddress(ip, whole.address.getPort());
        this.patienceNanos = patienceNanos;
        this.onEnded = onEnded;
    }

    /** The part of this dial that tries one address of its host name. It ends at {@code onEnded}. */
    public Dial at(InetAddress ip, long patienceNanos, Consumer<Outcome> onEnded) {
        return new Dial(this, ip, patienceNanos, onEnded);
    }

    /** Unresolved if it is a host name, which no dialect gets to see. */
    public InetSocketAddress address() {
        return address;
    }

    /** How long the address may stay silent before another is tried, or {@link Timers#NEVER} if there is no other. */
    public long patienceNanos() {
        return patienceNanos;
    }

    /** Whether the last dial to this destination failed. */
    public boolean isRedial() {
        return destination.dialHistory.failed;
    }

    /** For how long the destination has been redialled in vain. */
    public long failingNanos(long nowNanos) {
        History history = destination.dialHistory;
        history.firstRedialNanos = history.failed ? Math.min(history.firstRedialNanos, nowNanos) : Timers.NEVER;
        return Math.max(0, nowNanos - history.firstRedialNanos);
    }

    /** Where the destination last answered, if it ever has. */
    public @Nullable InetAddress lastAnsweringIp() {
        return destination.dialHistory.answeringIp;
    }

    /** The address to dial from, or null for whichever the operating system picks. */
    public @Nullable InetAddress boundIp() {
        return boundIp;
    }

    /** Whether a node that has answered can be the one that was meant. If not, the dial must end as a stranger's. */
    public boolean accepts(Peer peer, PeerProfile profile) {
        return destination.accepts(peer, profile);
    }

    /** Records that the address means {@code port} over {@code connection}. */
    public void onAnswered(Connection connection, int port) {
        destination.dialHistory.answeringIp = address.getAddress();
        routes.onAnswered(destination, address, connection, port);
    }

    /** Must be called, whatever happened, and again if it throws. Further calls do nothing. */
    public void end(Outcome outcome) {
        if (ended) {
            return;
        }
        ended = true;
        try {
            if (onEnded != null) {
                onEnded.accept(outcome);
            } else {
                destination.dialHistory.failed = !outcome.isAnswer();
                routes.onDialEnded(this, destination, outcome);
            }
        } catch (Throwable thrown) {
            ended = false;
            throw thrown;
        }
    }

    public Destination destination() {
        return destination;
    }
}
