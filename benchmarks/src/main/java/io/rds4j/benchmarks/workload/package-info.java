/** The kinds of measurement. Each is written once, against an endpoint, and reads only clocks and its JVM's meters. */
@NullMarked
package io.rds4j.benchmarks.workload;

import org.jspecify.annotations.NullMarked;
