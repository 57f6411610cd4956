package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvSendWR;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import org.agrona.BufferUtil;

/**
 * One-sided requests on a queue pair, under its rule of one thread at a time. Requests are added to a chain, which
 * {@link #post} sends in one call with only the last one signalled. They keep their order with frames.
 */
public final class Operations {
    /** The size of {@code struct operation} in libdisni. */
    private static final int REQUEST_BYTES = 48;

    private final IbvQP queuePair;
    private final ByteBuffer requests;
    private final ArrayDeque<Chain> outstanding = new ArrayDeque<>();
    private int room;
    private int added;
    private long chainsPosted;

    /** How a chain ended. */
    public enum Outcome {
        SUCCESS,
        /** The owner's adapter refused a request, which ended the link. Those before it may have taken effect. */
        DENIED,
        /** The link ended first. Any of the requests may have taken effect. */
        DROPPED
    }

    /** Hears once how a chain ended, from a poll for sends or from the close. Its local memory is free by then. */
    public interface Handler {
        /** It must not call the queue pair. */
        void onDone(Outcome outcome);
    }

    private static final class Chain {
        final long id;
        final int length;
        final Handler handler;
        boolean denied;

        Chain(long id, int length, Handler handler) {
            this.id = id;
            this.length = length;
            this.handler = handler;
        }
    }

    Operations(IbvQP queuePair, int depth) {
        this.queuePair = queuePair;
        requests = ByteBuffer.allocateDirect(depth * REQUEST_BYTES).order(ByteOrder.nativeOrder());
        room = depth;
    }

    /** Frames have ids from 0 up. */
    static boolean isOperation(long id) {
        return id < 0;
    }

    /** How many more requests may be added. The room is theirs alone, so they never keep a frame from being posted. */
    public int room() {
        return room;
    }

    public Operations read(Registration into, int offset, int length, long remoteAddress, int remoteKey) {
        return add(IbvSendWR.IBV_WR_RDMA_READ, into, offset, length, remoteAddress, remoteKey, 0, 0);
    }

    public Operations write(Registration from, int offset, int length, long remoteAddress, int remoteKey) {
        return add(IbvSendWR.IBV_WR_RDMA_WRITE, from, offset, length, remoteAddress, remoteKey, 0, 0);
    }

    /** The old value goes to 8 aligned bytes of {@code into}. */
    public Operations fetchAndAdd(Registration into, int offset, long remoteAddress, int remoteKey, long addend) {
        int opcode = IbvSendWR.IBV_WR_ATOMIC_FETCH_AND_ADD;
        return add(opcode, into, offset, Long.BYTES, remoteAddress, remoteKey, addend, 0);
    }

    /** The old value goes to 8 aligned bytes of {@code into}. */
    public Operations compareAndSwap(
            Registration into, int offset, long remoteAddress, int remoteKey, long expected, long replacement) {
        int opcode = IbvSendWR.IBV_WR_ATOMIC_CMP_AND_SWP;
        return add(opcode, into, offset, Long.BYTES, remoteAddress, remoteKey, expected, replacement);
    }

    /** Posts what was added. If this throws, the link is over and the handler hears of it in the close. */
    public void post(Handler handler) throws IOException {
        if (added == 0 || !queuePair.isOpen()) {
            throw new IllegalStateException(added == 0 ? "the chain is empty" : "the queue pair is closed");
        }
        Chain chain = new Chain(- ++chainsPosted, added, handler);
        outstanding.add(chain);
        added = 0;
        requests.clear();
        Natives.postOperations(Natives.handle(queuePair), BufferUtil.address(requests), chain.length, chain.id);
    }

    /** Chains complete in order. One that has failed waits for the close, when the adapter has let go of it. */
    void complete(long id, int status) {
        if (status == CompletionQueue.SUCCESS) {
            Chain chain = outstanding.remove();
            room += chain.length;
            chain.handler.onDone(Outcome.SUCCESS);
            return;
        }
        for (Chain chain : outstanding) {
            if (chain.id == id) {
                chain.denied |= status == CompletionQueue.REMOTE_ACCESS_ERROR;
            }
        }
    }

    boolean isIdle() {
        return outstanding.isEmpty();
    }

    /** Comes after the queue pair is destroyed. */
    void failOutstanding() {
        for (Chain chain = outstanding.poll(); chain != null; chain = outstanding.poll()) {
            chain.handler.onDone(chain.denied ? Outcome.DENIED : Outcome.DROPPED);
        }
    }

    private Operations add(
            int opcode,
            Registration local,
            int offset,
            int length,
            long remoteAddress,
            int remoteKey,
            long operand,
            long swap) {
        if (room == 0) {
            throw new IllegalStateException("the send queue has no room for another request");
        }
        requests.putLong(local.address(offset))
                .putLong(remoteAddress)
                .putLong(operand)
                .putLong(swap);
        requests.putInt(length).putInt(local.localKey()).putInt(remoteKey);
        requests.putShort((short) opcode).putShort((short) 0);
        added++;
        room--;
        return this;
    }
}
