package io.rds4j.transport.internal.dialect.rds4j;

import io.rds4j.transport.internal.core.TransportKind;
import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Fabric;
import io.rds4j.transport.internal.fabric.FabricId;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.wire.HandshakeMessage;

/** The fabrics that a node can put a link on. */
public interface Fabrics {
    /** What the node's settings ask for. */
    TransportKind transport();

    /** What the node says of itself in a handshake. */
    HandshakeMessage.Terms terms();

    /** One that is better than TCP, and that the node {@link #allows}. */
    Fabric get(FabricId id);

    QueuePair newTcpQueuePair(Carrier carrier, int depth, int frameBytes);

    default boolean allows(FabricId id) {
        return transport() == TransportKind.AUTO || transport() == kindOf(id);
    }

    /** A bit for each fabric that the node allows, as in its terms. */
    default int allowedMask() {
        int mask = 0;
        for (FabricId id : FabricId.values()) {
            mask |= allows(id) ? 1 << id.code() : 0;
        }
        return mask;
    }

    static TransportKind kindOf(FabricId id) {
        return id == FabricId.TCP
                ? TransportKind.TCP
                : id == FabricId.RDMA ? TransportKind.RDMA : TransportKind.SHARED_MEMORY;
    }
}
