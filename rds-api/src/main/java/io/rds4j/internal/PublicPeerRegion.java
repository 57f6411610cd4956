package io.rds4j.internal;

import io.rds4j.MemoryKey;
import io.rds4j.RdsSocket;
import io.rds4j.RemoteRegion;
import io.rds4j.transport.internal.socket.PeerRegion;
import io.rds4j.transport.internal.socket.SocketState;
import java.net.SocketAddress;
import java.net.SocketException;

/** The transport's view of a peer's memory, as the API's. */
public final class PublicPeerRegion extends PeerRegion implements RemoteRegion {
    public PublicPeerRegion(RdsSocket socket, SocketState state, SocketAddress owner, MemoryKey key)
            throws SocketException {
        super(socket, state, owner, key.encode());
    }
}
