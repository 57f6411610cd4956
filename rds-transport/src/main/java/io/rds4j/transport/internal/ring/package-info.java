/** The ring engine: credits, fragment chains, unsignalled requests and acks, over any queue pair. It may touch the core's link interface and timers, the wire format and buffers; it opens nothing, starts no thread and reads no clock. */
@NullMarked
package io.rds4j.transport.internal.ring;

import org.jspecify.annotations.NullMarked;
