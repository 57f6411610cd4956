/** Snapshots of a node, and its log. Workers run it. It may touch the core, the queues and the runtime. */
@NullMarked
package io.rds4j.transport.internal.observe;

import org.jspecify.annotations.NullMarked;
