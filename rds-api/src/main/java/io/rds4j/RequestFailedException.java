package io.rds4j;

import java.io.IOException;

/** A request of an {@link RdsExchange} has ended without a reply. */
public final class RequestFailedException extends IOException {
    private static final long serialVersionUID = 1;

    /** Whether the handler has run, or may yet. */
    private final boolean mayHaveRun;

    /** An exception whose message says why. */
    public RequestFailedException(String message, boolean mayHaveRun) {
        super(message);
        this.mayHaveRun = mayHaveRun;
    }

    /** False only if the handler has not run and never will, so that it is safe to ask again, there or elsewhere. */
    public boolean mayHaveRun() {
        return mayHaveRun;
    }
}
