package io.rds4j.compatibility;

import io.rds4j.fixtures.NumberedStream;
import java.util.UUID;
import java.util.function.LongFunction;

/** What a node sends. The bytes follow from its id, so a datagram that is credited to another node fails its check. */
enum Traffic {
    SMALL(20_000, seed -> NumberedStream.uniform(seed, 0, 300)),
    LARGE(6, seed -> NumberedStream.uniform(seed, 2 << 20, 6 << 20)),
    MIXED(10_000, seed -> NumberedStream.mixed(seed, 3 << 20));

    final int count;

    @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
    private final LongFunction<NumberedStream> bySeed;

    Traffic(int count, LongFunction<NumberedStream> bySeed) {
        this.count = count;
        this.bySeed = bySeed;
    }

    NumberedStream from(UUID node) {
        return bySeed.apply(node.getLeastSignificantBits());
    }
}
