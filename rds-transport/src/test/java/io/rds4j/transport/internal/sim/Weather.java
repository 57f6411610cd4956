package io.rds4j.transport.internal.sim;

/** How much may go wrong in a run. The less that is, the more the run can demand. */
enum Weather {
    /** Readers stall, and nothing else: no datagram may be lost, unless it is too large or its sender ends it. */
    SLOW_READERS,

    /** Allocations also fail, which may cost links: still no datagram may be lost. */
    SHORT_OF_HEAP,

    /** Readers stall, and sockets and nodes come and go in good order: every fate must be certain, unless a deadline ends while the datagram is on the wire. */
    ORDERLY,

    /** Links also break, processes pause and crash, senders cancel and the engine throws: every fate must be true. */
    STORMY;

    boolean losesNothing() {
        return this == SLOW_READERS || this == SHORT_OF_HEAP;
    }

    boolean hasFaults() {
        return this == STORMY;
    }
}
