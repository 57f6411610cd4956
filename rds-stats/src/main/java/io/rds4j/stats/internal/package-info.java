/**
 * Counters, and the file through which another process reads them. Touches Agrona and that file, starts no thread, and
 * knows nothing else of rds4j.
 */
@NullMarked
package io.rds4j.stats.internal;

import org.jspecify.annotations.NullMarked;
