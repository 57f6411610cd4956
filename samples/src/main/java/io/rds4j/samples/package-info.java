/** Short programs to copy from. Each checks its own outcome, uses only the public API, and stays on loopback. */
@NullMarked
package io.rds4j.samples;

import org.jspecify.annotations.NullMarked;
