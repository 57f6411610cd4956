package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.RdmaCmEvent.EventType;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.ring.Adapter;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.WorkRequest;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** An established, reliable-connected queue pair. A failure is reported only after the frames that came before it. */
public final class VerbsQueuePair implements QueuePair {
    /** For each of the two waits in {@link #close}. */
    private static final long DRAIN_NANOS = 100_000_000;

    private static final long DRAIN_NAP_NANOS = 50_000;

    /** 0.32 ms. The connection manager's default would stall a peer without credits for 655 ms at a time. */
    private static final int MIN_RNR_TIMER_CODE = 10;

    private final CmId id;
    private final Queues queues;
    private final Shape shape;
    private final Operations operations;
    private @Nullable Stream stream;
    private @Nullable IOException failure;
    private boolean closed;

    VerbsQueuePair(CmId id, Queues queues, Shape shape) throws IOException {
        this.id = id;
        this.queues = queues;
        this.shape = shape;
        operations = new Operations(queues.queuePair, shape.operationDepth());
        if (shape.retriesWhenNotReady()) {
            Natives.setMinRnrTimer(Natives.handle(queues.queuePair), MIN_RNR_TIMER_CODE);
        }
    }

    /** Where to register memory for use with this queue pair. */
    public Device device() {
        return queues.device;
    }

    public Operations operations() {
        return operations;
    }

    /** Has the next frame that is posted wait for all earlier reads and atomics. It never overtakes a write anyway. */
    public void fenceNextFrame() {
        queues.frames.fenceNext();
    }

    @Override
    public Adapter adapter() {
        return new VerbsAdapter(queues.device, operations);
    }

    @Override
    public int depth() {
        return shape.depth();
    }

    @Override
    public int frameBytes() {
        return shape.frameBytes();
    }

    @Override
    public void postSends(WorkRequest first, int count) throws IOException {
        queues.frames.post(first, count);
    }

    @Override
    public void postReceives(int count) throws IOException {
        queues.receives.post(count);
    }

    @Override
    public void pollSends(Completions completions) throws IOException {
        takeSendCompletions(completions);
    }

    @Override
    public boolean pollReceives(Completions completions) throws IOException {
        // First, so that whatever the peer sent before it left is in the queue by the time that we look.
        noticeEnding();
        int arrived = 0;
        while (arrived < CompletionQueue.BATCH && queues.receiveCompletions.hasNext()) {
            IbvWC completion = queues.receiveCompletions.next();
            int offset = queues.receives.complete(completion.getWr_id());
            if (succeeded(completion, "receive")) {
                arrived++;
                completions.onReceived(queues.receives.memory(), offset, completion.getByte_len());
            }
        }
        if (arrived == 0 && failure != null) {
            throw failure;
        }
        return arrived > 0;
    }

    @Override
    public boolean arm() throws IOException {
        queues.arm();
        noticeEnding();
        return failure == null && !queues.sendCompletions.hasNext() && !queues.receiveCompletions.hasNext();
    }

    @Override
    public boolean pollsCheaply() {
        return true;
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        try {
            // The last frame may be a goodbye, which a disconnect would flush.
            drainUntil(() -> failure != null || isSendQueueEmpty());
            Cleanup.quietly(id.id::disconnect);
            drainUntil(() -> isSendQueueEmpty() && queues.receives.isIdle());
        } finally {
            queues.close();
            id.close();
            if (stream != null) {
                stream.close();
            }
            operations.failOutstanding();
        }
    }

    /** Takes over the handshake's TCP connection, whose end shows that the peer's process has gone. */
    void endWith(Stream handshakeStream) {
        stream = handshakeStream;
    }

    /** Whether the adapter gave back every request before the close destroyed the queues. */
    boolean wasDrained() {
        return closed && isSendQueueEmpty() && queues.receives.isIdle();
    }

    private boolean isSendQueueEmpty() {
        return queues.frames.isIdle() && operations.isIdle();
    }

    private void takeSendCompletions(@Nullable Completions completions) throws IOException {
        while (queues.sendCompletions.hasNext()) {
            IbvWC completion = queues.sendCompletions.next();
            boolean succeeded = succeeded(completion, "send");
            if (Operations.isOperation(completion.getWr_id())) {
                operations.complete(completion.getWr_id(), completion.getStatus());
            } else {
                long requestId = queues.frames.complete(completion.getWr_id());
                if (succeeded && completions != null) {
                    completions.onSent(requestId);
                }
            }
        }
    }

    /** Keeps the first error only. Those after it are flushes. */
    private boolean succeeded(IbvWC completion, String kind) {
        if (completion.getStatus() != CompletionQueue.SUCCESS && failure == null) {
            failure = new IOException("an RDMA " + kind + " failed: " + Natives.describeStatus(completion.getStatus()));
        }
        return completion.getStatus() == CompletionQueue.SUCCESS;
    }

    private void noticeEnding() {
        if (failure != null) {
            return;
        }
        try {
            for (CmId.Event event = id.nextEvent(); event != null; event = id.nextEvent()) {
                if (event.type != EventType.RDMA_CM_EVENT_ADDR_CHANGE) {
                    throw event.asFailure();
                }
            }
            if (stream != null && stream.isReadable() && stream.read(ByteBuffer.allocate(1)) > 0) {
                throw new ProtocolException("the peer wrote to the TCP connection of an RDMA link");
            }
        } catch (IOException ending) {
            failure = ending;
        }
    }

    private void drainUntil(BooleanSupplier done) {
        long startNanos = System.nanoTime();
        try {
            while (true) {
                boolean late = System.nanoTime() - startNanos > DRAIN_NANOS;
                noticeEnding();
                takeSendCompletions(null);
                while (queues.receiveCompletions.hasNext()) {
                    queues.receives.complete(queues.receiveCompletions.next().getWr_id());
                }
                if (late || done.getAsBoolean()) {
                    return;
                }
                LockSupport.parkNanos(DRAIN_NAP_NANOS);
            }
        } catch (IOException deviceIsGone) {
            failure = deviceIsGone;
        }
    }
}
