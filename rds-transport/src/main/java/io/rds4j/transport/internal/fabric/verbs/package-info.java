/**
 * RDMA through DiSNI and libdisni. {@link io.rds4j.transport.internal.fabric.verbs.Verbs} makes queue pairs for any
 * dialect, and {@link io.rds4j.transport.internal.fabric.verbs.VerbsFabric} sets them up for our own. The package may
 * touch the ring's queue pair, buffers and the operating system, but not the core. No other package names DiSNI.
 */
@NullMarked
package io.rds4j.transport.internal.fabric.verbs;

import org.jspecify.annotations.NullMarked;
