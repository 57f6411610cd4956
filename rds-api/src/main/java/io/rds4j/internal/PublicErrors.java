package io.rds4j.internal;

import io.rds4j.RemoteMemoryException;
import io.rds4j.Undelivered;
import io.rds4j.UndeliveredException;
import io.rds4j.transport.internal.queue.Failure;
import io.rds4j.transport.internal.socket.ApiErrors;
import java.io.IOException;

/** The transport's failures as the API's exceptions. */
public final class PublicErrors implements ApiErrors {
    @Override
    public IOException undelivered(Failure failure) {
        return new UndeliveredException(
                failure.destination(), reason(failure), failure.mayHaveArrived(), failure.detail());
    }

    @Override
    public IOException remoteMemory(String reason, String message) {
        return new RemoteMemoryException(RemoteMemoryException.Reason.valueOf(reason), message);
    }

    static Undelivered.Reason reason(Failure failure) {
        return Undelivered.Reason.valueOf(failure.cause().name());
    }
}
