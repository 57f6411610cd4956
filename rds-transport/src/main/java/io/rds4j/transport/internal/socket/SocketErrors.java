package io.rds4j.transport.internal.socket;

import java.io.IOException;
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

    static SocketException closed() {
        return new SocketException("Socket closed");
    }
}
