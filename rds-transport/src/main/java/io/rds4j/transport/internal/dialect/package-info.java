/** What the dialects share. The engine runs it. It may touch every package but observe and socket. */
@NullMarked
package io.rds4j.transport.internal.dialect;

import org.jspecify.annotations.NullMarked;
