/** Measurements that need more than an endpoint. They may start threads and JVMs, and talk only over loopback. */
@NullMarked
package io.rds4j.benchmarks.scenario;

import org.jspecify.annotations.NullMarked;
