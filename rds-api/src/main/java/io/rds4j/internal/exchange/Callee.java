package io.rds4j.internal.exchange;

import io.rds4j.Watch;
import java.net.SocketAddress;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The one socket that the requests to an address go to, from its greeting until it is gone. A successor at that address
 * is another callee, so nothing that was meant for the one can run at the other. The requester's lock guards it.
 */
final class Callee {
    final SocketAddress address;
    final long helloId;

    /** The calls that wait for the greeting, in order. */
    final Set<Call> held = new LinkedHashSet<>();

    @Nullable
    Watch watch;

    @Nullable
    CompletableFuture<Void> hello;

    /** The node that the watch has found at the address. */
    @Nullable
    UUID node;

    /** Who has answered the greeting. */
    @Nullable
    SocketAddress sender;

    /** Whether the held calls have all been sent, so that a new one overtakes none. */
    boolean ready;

    boolean retired;
    int calls;

    /** How many threads are handing a request to the socket. */
    int sending;

    @Nullable
    String lostBecause;

    long answeredNanos;

    Callee(SocketAddress address, long helloId) {
        this.address = address;
        this.helloId = helloId;
    }

    boolean needsWatch() {
        return watch == null && !retired;
    }
}
