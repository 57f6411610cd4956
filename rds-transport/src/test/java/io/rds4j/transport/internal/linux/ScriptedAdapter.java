package io.rds4j.transport.internal.linux;

import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.ring.Adapter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Notes what it is asked to do, and leaves it to the test to end each chain. */
final class ScriptedAdapter implements Adapter {
    static final int FIRST_KEY = 0x300;

    final List<Integer> openKeys = new ArrayList<>();
    final List<String> requests = new ArrayList<>();
    final List<Chain> chains = new ArrayList<>();
    boolean canPin = true;

    private int nextKey = FIRST_KEY;

    record Chain(Runnable onSuccess, Runnable onDenied) {}

    private record Exposed(long address, int key, List<Integer> openKeys) implements Window {
        @Override
        public void close() {
            if (!openKeys.remove((Integer) key)) {
                throw new AssertionError("closed twice");
            }
        }
    }

    @Override
    public Window exposeAcrossLinks(ByteBuffer memory, int offset, int length, boolean read, boolean write)
            throws IOException {
        if (!canPin) {
            throw new IOException("cannot pin");
        }
        openKeys.add(nextKey);
        return new Exposed(offset, nextKey++, openKeys);
    }

    @Override
    public Window expose(ByteBuffer memory, int offset, int length, boolean read, boolean write, boolean atomic) {
        throw new AssertionError("a kernel asks for no lease");
    }

    @Override
    public int room() {
        return RdmaNetwork.SHAPE.operationDepth();
    }

    @Override
    public void read(Chunk into, int length, long remoteAddress, int remoteKey) {
        requests.add("read " + length + " at " + remoteAddress + " with " + remoteKey);
    }

    @Override
    public void write(Chunk from, int length, long remoteAddress, int remoteKey) {
        requests.add("write " + length + " at " + remoteAddress + " with " + remoteKey);
    }

    @Override
    public void fetchAndAdd(Chunk into, long remoteAddress, int remoteKey, long addend) {
        throw new AssertionError("a kernel's regions allow no atomics");
    }

    @Override
    public void compareAndSwap(Chunk into, long remoteAddress, int remoteKey, long expected, long replacement) {
        throw new AssertionError("a kernel's regions allow no atomics");
    }

    @Override
    public void post(Runnable onSuccess, Runnable onDenied) {
        chains.add(new Chain(onSuccess, onDenied));
    }
}
