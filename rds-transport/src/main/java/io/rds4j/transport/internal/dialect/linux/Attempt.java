package io.rds4j.transport.internal.dialect.linux;

import io.rds4j.transport.internal.core.Limits;
import io.rds4j.transport.internal.core.Link;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A link in the making, dialled or accepted. It wakes its {@link LinuxSupervisor} when it is worth polling again. */
interface Attempt {
    /** The link, which from now on owns all that was set up; or null. */
    @Nullable
    Link poll() throws IOException;

    /** How long it may take. */
    default long patienceNanos(Limits limits) {
        return limits.handshakeNanos();
    }

    /** Abandons an attempt that has not yielded its link. */
    void close();
}
