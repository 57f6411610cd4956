/** Mutual TLS 1.3 as a stream over another stream. May touch the fabric interfaces and the JDK's TLS, and starts no thread. */
@NullMarked
package io.rds4j.transport.internal.security.tls;

import org.jspecify.annotations.NullMarked;
