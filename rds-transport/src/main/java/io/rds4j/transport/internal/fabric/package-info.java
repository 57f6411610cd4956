/** What the node needs from a fabric, and what it lends to one. The packages below implement it, and may touch the ring's queue pair, buffers and the operating system, but not the core or each other. */
@NullMarked
package io.rds4j.transport.internal.fabric;

import org.jspecify.annotations.NullMarked;
