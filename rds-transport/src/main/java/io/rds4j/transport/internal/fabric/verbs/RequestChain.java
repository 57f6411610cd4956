package io.rds4j.transport.internal.fabric.verbs;

import io.rds4j.transport.internal.buffer.NativeMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.agrona.BufferUtil;

/**
 * The work requests that one call will post, of any mix of kinds, which DiSNI's prepared posts cannot be. Each is a
 * {@code struct ibv_send_wr} followed by its gather entries. libdisni asserts the offsets when it is compiled.
 */
final class RequestChain {
    static final int WRITE = 0;
    static final int SEND = 2;
    static final int READ = 4;
    static final int COMPARE_AND_SWAP = 5;
    static final int FETCH_AND_ADD = 6;
    static final int BIND_WINDOW = 8;
    static final int SEND_WITH_INVALIDATE = 9;

    /** The request starts only once the reads and atomics before it are done. */
    static final int FENCE = 1;

    static final int SIGNALLED = 2;
    static final int SOLICITED = 4;

    /** The bytes are copied during the post, so they need no registration and are free afterwards. */
    static final int INLINE = 8;

    private static final int REQUEST_BYTES = 128;
    private static final int NEXT = 8;
    private static final int ENTRIES = 16;
    private static final int ENTRY_COUNT = 24;
    private static final int OPCODE = 28;
    private static final int FLAGS = 32;
    private static final int INVALIDATED_KEY = 36;
    private static final int TARGET = 40;
    private static final int BINDING = 80;
    private static final int ENTRY_BYTES = 16;

    private final long queuePair;
    private final NativeMemory memory;
    private final ByteBuffer bytes;
    private final long address;
    private int last;
    private int end;

    RequestChain(long queuePair, int requests, int gatherEntries) {
        this.queuePair = queuePair;
        memory = NativeMemory.allocate(requests * REQUEST_BYTES + gatherEntries * ENTRY_BYTES);
        bytes = memory.bytes().order(ByteOrder.nativeOrder());
        address = BufferUtil.address(bytes);
    }

    /** Begins a request, which the other calls then fill in. */
    RequestChain add(long id, int opcode, int flags) {
        if (end > 0) {
            bytes.putLong(last + NEXT, address + end);
        }
        last = end;
        end += REQUEST_BYTES;
        bytes.putLong(last, id).putLong(last + NEXT, 0).putLong(last + ENTRIES, address + end);
        bytes.putInt(last + ENTRY_COUNT, 0).putInt(last + OPCODE, opcode).putInt(last + FLAGS, flags);
        return this;
    }

    /** The length must not be 0, which some adapters take to mean 2 GiB. */
    RequestChain gather(long localAddress, int length, int localKey) {
        bytes.putLong(end, localAddress).putInt(end + 8, length).putInt(end + 12, localKey);
        bytes.putInt(last + ENTRY_COUNT, bytes.getInt(last + ENTRY_COUNT) + 1);
        end += ENTRY_BYTES;
        return this;
    }

    void target(long remoteAddress, int remoteKey) {
        bytes.putLong(last + TARGET, remoteAddress).putInt(last + TARGET + 8, remoteKey);
    }

    void targetWord(long remoteAddress, int remoteKey, long operand, long swap) {
        bytes.putLong(last + TARGET, remoteAddress).putLong(last + TARGET + 8, operand);
        bytes.putLong(last + TARGET + 16, swap).putInt(last + TARGET + 24, remoteKey);
    }

    void invalidate(int remoteKey) {
        bytes.putInt(last + INVALIDATED_KEY, remoteKey);
    }

    void bind(long window, int remoteKey, long registration, long start, long length, int access) {
        bytes.putLong(last + BINDING, window).putInt(last + BINDING + 8, remoteKey);
        bytes.putLong(last + BINDING + 16, registration).putLong(last + BINDING + 24, start);
        bytes.putLong(last + BINDING + 32, length).putInt(last + BINDING + 40, access);
    }

    void signalLast() {
        bytes.putInt(last + FLAGS, bytes.getInt(last + FLAGS) | SIGNALLED);
    }

    /** Posts what has been added, if anything. */
    void post() throws IOException {
        if (end > 0) {
            end = 0;
            Natives.post(queuePair, address);
        }
    }

    void close() {
        memory.free();
    }
}
