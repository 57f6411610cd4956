/** A node's and a socket's operations by name, which are all that the API sees. Callers run it, and it is their only way into the engine. It may touch everything. */
@NullMarked
package io.rds4j.transport.internal.socket;

import org.jspecify.annotations.NullMarked;
