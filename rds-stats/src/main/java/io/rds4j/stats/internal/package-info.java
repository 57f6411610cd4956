/** Counters and their snapshots. Touches Agrona and nothing else of rds4j. */
@NullMarked
package io.rds4j.stats.internal;

import org.jspecify.annotations.NullMarked;
