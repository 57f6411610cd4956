package io.rds4j.benchmarks.contender;

import java.util.Set;

/** What the two ends set up: the payload's size, the number of sockets on each side, and anything unusual. */
public record Shape(int bytes, int senders, int receivers, Set<Trait> traits) {
    /** A departure from one thread that streams through default settings. */
    public enum Trait {
        /** Request and response, so a contender without a blocking call backs off as it does by default. */
        ROUND_TRIPS,
        BUSY_POLL,
        NEW_PACKETS,
        FOUR_THREADS,
        NODE_PER_RECEIVER,
        /** A large send buffer and a small receive buffer, so that a backlog stays with the sender. */
        DEEP_BACKLOG,
        MUTUAL_TLS
    }

    public static Shape of(int bytes, Trait... traits) {
        return new Shape(bytes, 1, 1, Set.of(traits));
    }

    public Shape withSockets(int senders, int receivers) {
        return new Shape(bytes, senders, receivers, traits);
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    /** The number of pairs of sockets that talk. */
    public int routes() {
        return Math.max(senders, receivers);
    }

    public int threads() {
        return has(Trait.FOUR_THREADS) ? 4 : 1;
    }
}
