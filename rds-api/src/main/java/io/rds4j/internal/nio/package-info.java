/**
 * The JDK's channel and selector contracts over an {@link io.rds4j.RdsSocket}. It does all its work through the public
 * API. The application's threads run it, and the library's only wake a selector. Not API.
 */
@NullMarked
package io.rds4j.internal.nio;

import org.jspecify.annotations.NullMarked;
