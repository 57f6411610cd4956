/**
 * A JGroups transport over rds4j: see {@link io.rds4j.jgroups.RDS}. It touches only rds4j's public API. JGroups' threads
 * send, one thread for each transport receives, and rds4j's threads only hand work to JGroups' timer.
 */
@NullMarked
package io.rds4j.jgroups;

import org.jspecify.annotations.NullMarked;
