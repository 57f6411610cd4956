package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvMr;
import java.nio.ByteBuffer;
import java.util.Set;

/** Memory that an adapter may read and write. */
public final class Registration {
    private static final int LOCAL_WRITE = 1;

    private final Device device;
    private final IbvMr registration;

    @SuppressWarnings("UnusedVariable") // Keeps the collector from freeing what is registered.
    private final ByteBuffer memory;

    private final long base;

    /** What peers may do with a region. */
    public enum Access {
        WRITE(2),
        READ(4),
        ATOMIC(8);

        private final int flag;

        Access(int flag) {
            this.flag = flag;
        }
    }

    Registration(Device device, IbvMr registration, ByteBuffer memory, long base) {
        this.device = device;
        this.registration = registration;
        this.memory = memory;
        this.base = base;
    }

    static int flags(Set<Access> access) {
        return access.stream().mapToInt(kind -> kind.flag).sum() | LOCAL_WRITE;
    }

    /** What work requests call the byte at {@code offset}. For peers, it counts from the start of the first page. */
    public long address(int offset) {
        return base + offset;
    }

    public int remoteKey() {
        return registration.getRkey();
    }

    /** False once it or its device is closed. */
    public boolean isOpen() {
        return registration.isOpen();
    }

    /** Ends all access through this region. Any thread may call it, more than once. */
    public void close() {
        device.deregister(this, registration);
    }

    int localKey() {
        return registration.getLkey();
    }
}
