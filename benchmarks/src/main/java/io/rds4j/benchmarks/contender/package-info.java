/** The transports under test, each at its best settings. They touch loopback and the run's scratch directory only. */
@NullMarked
package io.rds4j.benchmarks.contender;

import org.jspecify.annotations.NullMarked;
