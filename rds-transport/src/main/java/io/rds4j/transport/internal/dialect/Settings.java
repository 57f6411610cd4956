package io.rds4j.transport.internal.dialect;

import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.security.Security;
import java.nio.file.Path;

/**
 * Everything that a node is built from, already checked.
 *
 * @param transport the name of a constant of the API's {@code Transport}
 * @param name what people call the node: printable text of at most 255 bytes in UTF-8
 */
public record Settings(
        Limits limits, String transport, boolean busyPoll, Path sharedMemoryDirectory, Security security, String name) {
    /** With TLS, {@code AUTO} becomes {@code TCP}, so no other fabric is ever made or offered. */
    public Settings {
        transport = security.constrain(transport);
    }
}
