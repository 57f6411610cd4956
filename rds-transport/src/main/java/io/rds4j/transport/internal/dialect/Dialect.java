package io.rds4j.transport.internal.dialect;

import io.rds4j.transport.internal.core.Dial;
import io.rds4j.transport.internal.core.Host;
import io.rds4j.transport.internal.remote.Memory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;

/** How a node claims ports and finds its peers: our own way, or the Linux kernel's. Called in the turn. */
public interface Dialect {
    /** Throws if this host lacks what the transport needs. It may block, so callers ask before they take the lock. */
    default void checkBindable() throws SocketException {}

    /** Claims an address for a socket. Port 0 picks a free one. */
    Binding bind(InetSocketAddress address) throws IOException;

    /** Throws if no socket can ever be at {@code address}. Any thread may call this. */
    default void checkDestination(InetSocketAddress address) throws SocketException {}

    /** What to tell a user whose datagram is over the limit. Any thread may call this. */
    String remedyForTooLarge();

    /** The node's remote memory. Any thread may call this. */
    Memory memory();

    /** As {@link Host#dial}. */
    void dial(Dial dial);

    /** Ends every link that is still being set up. */
    void abortSetups(String reason);

    /** Frees everything. No binding, set-up or link is left. */
    void close();

    /** A claimed address. */
    interface Binding {
        InetSocketAddress address();

        /** Gives up the address, and runs {@code then} in the turn once it can be bound again. */
        void close(Runnable then);
    }
}
