package io.rds4j.transport.internal.observe;

import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An open socket.
 *
 * @param flows one for each address that it has lately sent to
 */
public record SocketSnapshot(
        InetSocketAddress address,
        @Nullable InetSocketAddress connectedTo,
        int sendLimitBytes,
        int receiveLimitBytes,
        int queuedMessages,
        long queuedBytes,
        boolean congested,
        List<FlowSnapshot> flows) {

    /** What its destinations have not acknowledged. */
    public long pendingBytes() {
        return flows.stream().mapToLong(FlowSnapshot::pendingBytes).sum();
    }
}
