package io.rds4j.transport.internal.core;

/**
 * The fact that an address means a certain port over a certain connection.
 */
public final class Route {
    private final Destination destination;
    private final Connection connection;
    private final int port;

    /** Whether we have dialled the address and this answered, rather than heard from it. */
    public boolean called;

    Route(Destination destination, Connection connection, int port) {
        this.destination = destination;
        this.connection = connection;
        this.port = port;
    }

    public Destination destination() {
        return destination;
    }

    Connection connection() {
        return connection;
    }

    /** What goes into the header, which behind a relay or an alias is not the address's port. */
    int port() {
        return port;
    }

    /** Whether a dial to its address is known to reach the peer, or should. */
    boolean canBeDialled() {
        return called || (connection.profile().direct() && !destination.isAlias());
    }
}
