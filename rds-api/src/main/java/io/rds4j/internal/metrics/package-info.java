/** Micrometer's meters for sockets and destinations. May touch Micrometer and a node's snapshots. Not API. */
@NullMarked
package io.rds4j.internal.metrics;

import org.jspecify.annotations.NullMarked;
