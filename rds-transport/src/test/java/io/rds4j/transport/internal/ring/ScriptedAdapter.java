package io.rds4j.transport.internal.ring;

import io.rds4j.transport.internal.buffer.Chunk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Notes what it is asked to do, and leaves it to the test to end each chain. */
public final class ScriptedAdapter implements Adapter {
    public static final int FIRST_KEY = 0x300;

    public final List<Integer> openKeys = new ArrayList<>();
    public final List<String> requests = new ArrayList<>();
    public final List<Chain> chains = new ArrayList<>();
    public boolean canPin = true;

    /** Off where the peer is a kernel, which asks for none. */
    public boolean expectsLeases;

    private final int room;
    private int nextKey = FIRST_KEY;

    public ScriptedAdapter(int room) {
        this.room = room;
    }

    public record Chain(Runnable onSuccess, Runnable onDenied) {}

    private record Exposed(long address, int key, List<Integer> openKeys) implements Window {
        @Override
        public boolean isOpening() {
            return false;
        }

        @Override
        public String failure() {
            return null;
        }

        @Override
        public void whenOpened(Runnable action) {
            action.run();
        }

        @Override
        public boolean isClosed() {
            return !openKeys.contains(key);
        }

        @Override
        public void awaitClosed() {}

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
        return open(offset);
    }

    @Override
    public Window expose(ByteBuffer memory, int offset, int length, Access access) {
        if (!expectsLeases) {
            throw new AssertionError("a kernel asks for no lease");
        }
        return open(offset);
    }

    @Override
    public Window pin(ByteBuffer memory) {
        return open(0);
    }

    @Override
    public boolean hasAtomics() {
        return true;
    }

    @Override
    public int maxPieces(boolean read) {
        return 1;
    }

    @Override
    public void transfer(boolean read, List<Piece> pieces, long remoteAddress, int remoteKey) {
        throw new AssertionError("nothing is pinned");
    }

    @Override
    public void fenceNextFrame() {
        requests.add("fence");
    }

    @Override
    public void invalidateWithNextFrame(int remoteKey) {
        requests.add("invalidate " + remoteKey);
    }

    @Override
    public int room() {
        return room;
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

    private Window open(int offset) {
        openKeys.add(nextKey);
        return new Exposed(offset, nextKey++, openKeys);
    }
}
