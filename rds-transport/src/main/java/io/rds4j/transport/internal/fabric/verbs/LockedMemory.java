package io.rds4j.transport.internal.fabric.verbs;

import java.io.IOException;

/**
 * What a node may pin besides its buffers. Regions that stay within it cannot make a slab's registration fail, which
 * would cost a link. Thread-safe.
 */
final class LockedMemory {
    private long spareBytes;

    LockedMemory(long spareBytes) {
        this.spareBytes = spareBytes;
    }

    synchronized void take(long bytes) throws IOException {
        if (bytes > spareBytes) {
            throw new IOException("cannot register " + bytes + " bytes, as the node's buffers need the rest: "
                    + RdmaSupport.RAISE_LOCKED_MEMORY);
        }
        spareBytes -= bytes;
    }

    synchronized void giveBack(long bytes) {
        spareBytes += bytes;
    }
}
