package io.rds4j.transport.internal.socket;

import io.rds4j.transport.internal.queue.Failure;
import java.io.IOException;

/** Makes the API's own exceptions, whose classes this package cannot see. */
public interface ApiErrors {
    /** Datagrams that a caller waited for were given up. */
    IOException undelivered(Failure failure);

    /** An operation on remote memory has failed, for the reason of this name. */
    IOException remoteMemory(String reason, String message);
}
