package io.rds4j.internal;

import io.rds4j.MemoryKey;
import io.rds4j.MemoryRegion;
import io.rds4j.RdsSocket;
import io.rds4j.RemoteRegion;
import io.rds4j.Transport;
import io.rds4j.transport.internal.dialect.Settings;
import io.rds4j.transport.internal.remote.Memory;
import io.rds4j.transport.internal.socket.Node;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.function.BooleanSupplier;

/** A node's way into remote memory, as an owner and as a peer. */
public final class NodeMemory {
    private static final int MAX_REGION_BYTES = Integer.MAX_VALUE - Long.BYTES;

    private final Node node;
    private final Transport transport;
    private final Memory memory;
    private final BooleanSupplier nodeClosed;

    NodeMemory(Node node, Settings settings, BooleanSupplier nodeClosed) {
        this.node = node;
        this.nodeClosed = nodeClosed;
        transport = Transport.valueOf(settings.transport().name());
        memory = node.dialect().memory();
    }

    public MemoryRegion allocate(int bytes) throws IOException {
        if (bytes < 0 || bytes > MAX_REGION_BYTES) {
            throw new IllegalArgumentException("The size is " + bytes + ": a region has 0 to " + MAX_REGION_BYTES);
        }
        checkDialect();
        if (nodeClosed.getAsBoolean()) {
            throw new SocketException("The node is closed: build another");
        }
        ByteBuffer padded;
        try {
            padded = ByteBuffer.allocateDirect(bytes + Long.BYTES);
        } catch (OutOfMemoryError noDirectMemory) {
            throw new IOException(
                    "No room for a region of " + bytes + " bytes: raise -XX:MaxDirectMemorySize", noDirectMemory);
        }
        ByteBuffer aligned = padded.slice(-padded.alignmentOffset(0, Long.BYTES) & (Long.BYTES - 1), bytes);
        return new OwnedRegion(node, memory.newRegion(aligned), aligned);
    }

    public RemoteRegion open(RdsSocket socket, BoundSocket bound, SocketAddress owner, MemoryKey key)
            throws SocketException {
        checkDialect();
        bound.checkOpen();
        InetSocketAddress address = Addresses.destination(owner, bound.address().getAddress());
        SocketAddress connectedTo = socket.getRemoteSocketAddress();
        if (connectedTo != null && !connectedTo.equals(address)) {
            throw new IllegalArgumentException("The socket is connected to " + connectedTo + ", so it cannot reach "
                    + address + ": disconnect it first");
        }
        return new PeerRegion(node.loop(), memory, socket, bound, address, MemoryKeys.secretOf(key));
    }

    private void checkDialect() throws SocketException {
        if (transport == Transport.LINUX_TCP) {
            throw new SocketException("Transport LINUX_TCP has no remote memory, as Linux has none over TCP: send the"
                    + " bytes in datagrams, use LINUX_RDMA, or run rds4j at both ends with another transport");
        }
    }
}
