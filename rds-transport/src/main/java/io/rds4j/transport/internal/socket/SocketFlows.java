package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.buffer.PerDatagram;
import io.rds4j.transport.internal.core.Endpoint;
import io.rds4j.transport.internal.core.Flow;
import io.rds4j.transport.internal.queue.Target;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import org.jspecify.annotations.Nullable;

/** Finds a socket's flow to an address, without the engine if it is open already. Thread-safe. */
final class SocketFlows {
    private final BoundSocket socket;
    private final OpenNode node;
    private final Endpoint endpoint;
    private final FlowCache cache = new FlowCache();

    SocketFlows(BoundSocket socket, OpenNode node) {
        this.socket = socket;
        this.node = node;
        endpoint = socket.endpoint();
    }

    /** It may have been retired since, which an append reveals. */
    Flow to(InetAddress address, int port) throws SocketException {
        Flow flow = cache.get(address, port);
        return flow != null ? flow : lookUp(address, port);
    }

    @PerDatagram
    Flow to(SocketAddress address) throws SocketException {
        return address instanceof InetSocketAddress inet && !inet.isUnresolved()
                ? to(inet.getAddress(), inet.getPort())
                : open(targetOf(address));
    }

    /** One that has not been retired. */
    Flow open(Target target) throws SocketException {
        Flow flow = endpoint.existingFlowTo(target);
        if (flow != null && !flow.backlog().isClosed()) {
            return flow;
        }
        node.checkDestination(target);
        return node.inEngine(() -> {
            socket.checkOpen();
            return endpoint.flowTo(target);
        });
    }

    @Nullable
    Flow existing(SocketAddress address) {
        try {
            return endpoint.existingFlowTo(targetOf(address));
        } catch (SocketException nothingCanHaveBeenSentThere) {
            return null;
        }
    }

    Target targetOf(SocketAddress address) throws SocketException {
        return Addresses.target(address, endpoint.address().getAddress());
    }

    private Flow lookUp(InetAddress address, int port) throws SocketException {
        Flow flow = open(targetOf(new InetSocketAddress(address, port)));
        cache.put(address, port, flow);
        return flow;
    }
}
