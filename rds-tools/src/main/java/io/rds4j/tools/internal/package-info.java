/** The {@code rds} command. Touches the public API, the builder's system properties, and the files of rds-stats. */
@NullMarked
package io.rds4j.tools.internal;

import org.jspecify.annotations.NullMarked;
