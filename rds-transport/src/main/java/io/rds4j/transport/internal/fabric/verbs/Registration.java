package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvMr;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Memory that an adapter may read and write. */
final class Registration {
    /** The access flags of verbs. */
    static final int LOCAL_WRITE = 1;

    static final int REMOTE_WRITE = 2;
    static final int REMOTE_READ = 4;
    static final int REMOTE_ATOMIC = 8;
    static final int BINDS_WINDOWS = 16;
    static final int ON_DEMAND = 64;

    /** What it has taken of the node's {@link LockedMemory}. */
    volatile int budgetedBytes;

    private final Device device;
    private final IbvMr region;
    private final long base;

    @SuppressWarnings("UnusedVariable") // Keeps the collector from freeing what is registered.
    private final ByteBuffer memory;

    private long window;
    private int windowKey;
    private volatile boolean open = true;

    Registration(Device device, IbvMr region, ByteBuffer memory, int access) {
        this.device = device;
        this.region = region;
        this.memory = memory;
        base = Natives.baseOf(region.getAddr(), access);
    }

    /** What work requests call the byte at {@code offset}. */
    long address(int offset) {
        return base + offset;
    }

    int localKey() {
        return region.getLkey();
    }

    /** That of its memory window, if it has one. */
    int remoteKey() {
        return window != 0 ? windowKey : region.getRkey();
    }

    /** Gives it a memory window, which opens nothing until it is {@linkplain #bindWindow bound}. */
    synchronized void addWindow() throws IOException {
        window = Natives.createWindow(Natives.handle(device.domain()));
        windowKey = Natives.nextKeyOf(window);
    }

    void bindWindow(RequestChain chain, int access) {
        chain.add(FrameSender.BIND_ID, RequestChain.BIND_WINDOW, 0)
                .bind(window, windowKey, Natives.handle(region), base, region.getLength(), access);
    }

    /** False once it or its device is closed. */
    boolean isOpen() {
        return open;
    }

    /** Ends all access through it before it returns. Any thread may call it, more than once. */
    synchronized void close() {
        if (open) {
            open = false;
            if (window != 0) {
                Cleanup.quietly(() -> Natives.destroyWindow(window));
            }
            Cleanup.quietly(() -> region.deregMr().execute().free());
            device.onClosed(this);
        }
    }
}
