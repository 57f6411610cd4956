/** The run behind {@code rds stress}, in the protocol of Linux's rds-stress. Touches the public API, and prints nothing. */
@NullMarked
package io.rds4j.tools.internal.stress;

import org.jspecify.annotations.NullMarked;
