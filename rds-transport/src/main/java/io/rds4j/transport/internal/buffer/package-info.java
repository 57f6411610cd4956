/** Pooled off-heap memory. May touch budgets; opens nothing, starts no thread and reads no clock. */
@NullMarked
package io.rds4j.transport.internal.buffer;

import org.jspecify.annotations.NullMarked;
