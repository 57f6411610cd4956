package io.rds4j;

import java.io.IOException;
import java.net.InetSocketAddress;

/** Datagrams that the caller was waiting for, or waiting behind, have been reported as {@link Undelivered}. */
public final class UndeliveredException extends IOException {
    private static final long serialVersionUID = 1;

    /** Where they were sent. */
    private final InetSocketAddress destination;

    /** Why the sender gave up. */
    private final Undelivered.Reason reason;

    /** Whether any of them may have arrived. */
    private final boolean mayHaveArrived;

    /** An exception whose message ends with {@code detail}. */
    public UndeliveredException(
            InetSocketAddress destination, Undelivered.Reason reason, boolean mayHaveArrived, String detail) {
        super("Datagrams to " + destination + (mayHaveArrived ? " may not have arrived (" : " did not arrive (")
                + reason + "): " + detail);
        this.destination = destination;
        this.reason = reason;
        this.mayHaveArrived = mayHaveArrived;
    }

    /** Where they were sent. If several destinations failed, one of them. */
    public InetSocketAddress destination() {
        return destination;
    }

    /** Why the sender gave up. */
    public Undelivered.Reason reason() {
        return reason;
    }

    /** False if none of the reported datagrams arrived. */
    public boolean mayHaveArrived() {
        return mayHaveArrived;
    }
}
