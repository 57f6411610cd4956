package io.rds4j.transport.internal.dialect.linux;

import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketException;

/** What differs between TCP and RDMA in how links come about. Called in the turn. */
interface Network {
    /** Throws if the network has no such addresses at all. Any thread may call this. */
    void checkFamily(InetAddress address) throws SocketException;

    /** Throws unless {@code address} could be listened on, if nobody did. */
    void checkLocal(InetAddress address) throws IOException;

    /** Takes the dialect's well-known port on {@code address}, until the close. */
    void listen(InetAddress address) throws IOException;

    Attempt dial(LinuxSupervisor path) throws IOException;

    /** Whether the peer relies on us to replace a lost link, even if we have nothing to send. */
    boolean mustRedial(Ends ends);

    void close();
}
