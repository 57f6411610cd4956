package io.rds4j.internal;

import io.rds4j.Undelivered;
import io.rds4j.UndeliveredException;
import io.rds4j.transport.internal.queue.Failure;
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

    static UndeliveredException undelivered(Failure failure) {
        return new UndeliveredException(
                failure.destination(), reason(failure), failure.mayHaveArrived(), failure.detail());
    }

    static Undelivered.Reason reason(Failure failure) {
        return Undelivered.Reason.valueOf(failure.cause().name());
    }
}
