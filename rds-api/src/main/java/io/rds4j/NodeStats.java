package io.rds4j;

import java.util.List;
import java.util.Map;
import java.util.UUID;

/** A node at one moment. */
public interface NodeStats {
    /** The node's id, which its peers see as {@link Datagram#sourceNode}. */
    UUID nodeId();

    /** What people call the node: see {@link RdsNode.Builder#name}. */
    default String name() {
        return nodeId().toString();
    }

    /** Every counter by name. They only rise. */
    Map<String, Long> counters();

    /**
     * One counter.
     *
     * @throws IllegalArgumentException if there is none of that name
     */
    long counter(String name);

    /** Memory that holds datagrams which have not been acknowledged. */
    long sendBufferBytes();

    /** Memory that holds datagrams which have not been read. */
    long receiveBufferBytes();

    /** The open sockets. */
    List<SocketStats> sockets();

    /** The connections, with or without a link. */
    List<ConnectionStats> connections();
}
