/** Who may talk to this node. The engine runs it, and workers run its cryptography and the application's filter. It may touch the runtime and the fabric interfaces. */
@NullMarked
package io.rds4j.transport.internal.security;

import org.jspecify.annotations.NullMarked;
