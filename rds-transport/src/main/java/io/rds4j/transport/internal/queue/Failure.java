package io.rds4j.transport.internal.queue;

import java.net.InetSocketAddress;

/** Why the sender gave up on some datagrams. */
public record Failure(InetSocketAddress destination, Cause cause, boolean mayHaveArrived, String detail) {
    /** The kinds of failure. The API mirrors them. */
    public enum Cause {
        TIMED_OUT,
        CANCELLED,
        CLOSED,
        PEER_LOST,
        TOO_LARGE,
        REJECTED
    }
}
