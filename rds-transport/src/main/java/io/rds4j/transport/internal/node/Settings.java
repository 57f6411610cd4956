package io.rds4j.transport.internal.node;

import io.rds4j.transport.internal.core.Limits;
import java.nio.file.Path;

/**
 * Everything that a node is built from, already checked.
 *
 * @param transport the name of a constant of the API's {@code Transport}
 */
public record Settings(Limits limits, String transport, boolean busyPoll, Path sharedMemoryDirectory) {}
