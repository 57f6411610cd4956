package io.rds4j.transport.internal.socket;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.DatagramSocket;
import java.net.SocketException;

/** The exceptions that several of a socket's methods throw. */
public final class SocketErrors {
    private SocketErrors() {}

    /** For the constructors and methods of {@link DatagramSocket} that may throw nothing wider. */
    public static SocketException asSocketException(IOException failure) {
        if (failure instanceof SocketException narrowEnough) {
            return narrowEnough;
        }
        SocketException wrapped = new SocketException(failure.getMessage());
        wrapped.initCause(failure);
        return wrapped;
    }

    /** A virtual thread was interrupted while it waited. The methods that the JDK specifies go on to close the socket. */
    static final class Interrupted extends InterruptedIOException {
        private static final long serialVersionUID = 1;

        Interrupted() {
            super("The wait was interrupted. Nothing was sent or received, and the socket is still open");
        }
    }
}
