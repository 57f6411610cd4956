/** Our own protocol: the handshake, resuming, and the choice of a fabric. The engine runs it. It may touch every package but observe, socket and the other dialect. */
@NullMarked
package io.rds4j.transport.internal.dialect.rds4j;

import org.jspecify.annotations.NullMarked;
