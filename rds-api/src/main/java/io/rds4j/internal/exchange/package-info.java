/**
 * Requests and replies over an {@link io.rds4j.RdsSocket}. It touches only the public API, so an application could have
 * written it. Not API.
 */
@NullMarked
package io.rds4j.internal.exchange;

import org.jspecify.annotations.NullMarked;
