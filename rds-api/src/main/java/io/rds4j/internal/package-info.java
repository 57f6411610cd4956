/** What stands behind the API's classes: the JDK's socket contract, blocking, futures and reports. May touch the API, and the transport's node, core and buffers. Not API. */
@NullMarked
package io.rds4j.internal;

import org.jspecify.annotations.NullMarked;
