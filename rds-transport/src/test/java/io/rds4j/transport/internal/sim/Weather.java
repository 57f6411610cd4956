package io.rds4j.transport.internal.sim;

/** How much may go wrong in a run. The less that is, the more the run can demand. */
enum Weather {
    /** Readers stall, and nothing else: no datagram may be lost, unless it is too large. */
    SLOW_READERS,
    /** Sockets and nodes also come and go, in good order: every fate must be certain. */
    ORDERLY,
    /** Links also break, processes pause and crash, and senders cancel: every fate must be true. */
    STORMY
}
