package io.rds4j.cong.internal;

import java.util.BitSet;

/**
 * The ports that must not be sent to for now. On the wire, port p is bit p mod 8 of byte p / 8. Not thread-safe.
 */
public final class CongestionMap {
    /** The size of a map that covers every port. */
    public static final int MAX_BYTES = 8192;

    private BitSet ports = new BitSet(0);

    /** Whether senders must pause {@code port}. */
    public boolean isCongested(int port) {
        return ports.get(port);
    }

    /** Marks or clears {@code port}, and tells whether that changed anything. */
    public boolean set(int port, boolean congested) {
        if (ports.get(port) == congested) {
            return false;
        }
        ports.set(port, congested);
        return true;
    }

    /** The wire form, without trailing zero bytes. */
    public byte[] encode() {
        return ports.toByteArray();
    }

    /** Replaces the whole map; missing bytes count as zero. */
    public void decode(byte[] bitmap) {
        ports = BitSet.valueOf(bitmap);
    }
}
