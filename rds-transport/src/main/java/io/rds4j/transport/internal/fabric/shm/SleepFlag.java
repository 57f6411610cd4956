package io.rds4j.transport.internal.fabric.shm;

import java.lang.invoke.VarHandle;
import org.agrona.concurrent.AtomicBuffer;

/**
 * The handshake of going to sleep, in one shared word. The sleeper announces itself and then looks for work once more;
 * the waker publishes work and then looks for a sleeper. A full fence parts the two steps on each side, so at least one
 * side sees the other.
 */
final class SleepFlag {
    private static final int AWAKE = 0;
    private static final int ASLEEP = 1;

    private final AtomicBuffer memory;
    private final int offset;

    SleepFlag(AtomicBuffer memory, int offset) {
        this.memory = memory;
        this.offset = offset;
    }

    /** For the sleeper, who must then look for work once more. */
    void announce() {
        memory.putIntOrdered(offset, ASLEEP);
        VarHandle.fullFence();
    }

    /** For the sleeper: false once a wake-up is on its way. */
    boolean isAnnounced() {
        return memory.getIntVolatile(offset) != AWAKE;
    }

    /** For the waker, after publishing. If this returns true, it owes the sleeper a wake-up. */
    boolean claimSleeper() {
        VarHandle.fullFence();
        if (!isAnnounced()) {
            return false;
        }
        // No compare-and-set: this may erase a newer announcement, but the wake-up that follows answers that one too.
        memory.putIntVolatile(offset, AWAKE);
        return true;
    }
}
