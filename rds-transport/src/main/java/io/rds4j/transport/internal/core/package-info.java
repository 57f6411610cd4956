/** The protocol's promises: flows, inboxes, routes, connections and the handshake's decisions. It is told what happened and when. It may touch the wire format, buffers, budgets and counters; it opens nothing, starts no thread and reads no clock, so a simulation runs this very code. Unless a member says otherwise, only the thread that holds the node's turn may call it. */
@NullMarked
package io.rds4j.transport.internal.core;

import org.jspecify.annotations.NullMarked;
