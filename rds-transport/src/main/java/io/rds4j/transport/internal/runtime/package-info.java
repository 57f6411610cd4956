/** The engine's lock, the threads and the selector. Any thread may run it. It may touch the core, the queues and the fabric interfaces. */
@NullMarked
package io.rds4j.transport.internal.runtime;

import org.jspecify.annotations.NullMarked;
