/** A queue pair on a TCP stream. May touch the fabric interfaces, the ring's queue pair, the wire format and buffers. */
@NullMarked
package io.rds4j.transport.internal.fabric.tcp;

import org.jspecify.annotations.NullMarked;
