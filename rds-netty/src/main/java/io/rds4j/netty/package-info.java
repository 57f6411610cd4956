/**
 * A Netty channel over rds4j: see {@link io.rds4j.netty.RdsDatagramChannel}. It touches only rds4j's public API, and
 * only what Netty 4.1 and 4.2 share. The channel's event loop runs it, and rds4j's threads only hand work to that loop.
 */
@NullMarked
package io.rds4j.netty;

import org.jspecify.annotations.NullMarked;
