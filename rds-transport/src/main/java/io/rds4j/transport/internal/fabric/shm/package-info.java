/**
 * A queue pair on two rings in a file that both processes map. May touch the fabric interfaces, the ring's queue pair,
 * the wire format, buffers and one directory.
 *
 * <p>The peer can write anywhere in the file. So each end keeps its own positions to itself, reads whatever the peer
 * wrote once, and checks it before use.
 */
@NullMarked
package io.rds4j.transport.internal.fabric.shm;

import org.jspecify.annotations.NullMarked;
