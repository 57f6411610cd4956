/** The bytes that nodes exchange: frame headers, packed datagrams and handshake messages. Touches no other package, opens nothing, starts no thread and reads no clock. */
@NullMarked
package io.rds4j.transport.internal.wire;

import org.jspecify.annotations.NullMarked;
