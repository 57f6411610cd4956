/** The harness: it starts two child JVMs per contender, interleaves their rounds, and writes the reports asked for. */
@NullMarked
package io.rds4j.benchmarks;

import org.jspecify.annotations.NullMarked;
