/** Reliable, ordered datagrams behind {@link java.net.DatagramSocket}. Start with {@link io.rds4j.RdsSocket}. This package is the whole API: every package named {@code internal} may change in any release. All of it is thread-safe. */
@NullMarked
package io.rds4j;

import org.jspecify.annotations.NullMarked;
