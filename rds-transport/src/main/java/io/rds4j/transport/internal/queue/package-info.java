/** What callers and the engine share. Any thread may run it. It may touch the wire format, buffers, budgets and counters; it opens nothing, starts no thread and reads no clock. */
@NullMarked
package io.rds4j.transport.internal.queue;

import org.jspecify.annotations.NullMarked;
