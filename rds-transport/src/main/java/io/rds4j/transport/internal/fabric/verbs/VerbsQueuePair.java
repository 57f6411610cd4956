package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.RdmaCmEvent.EventType;
import io.rds4j.transport.internal.fabric.Carrier;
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
    /** A few round trips. A close holds up every other link, and a stuck one would use up any longer wait. */
    private static final long GOODBYE_NANOS = 2_000_000;

    /** The adapter flushes its queues without the peer, so this is rarely used up. */
    private static final long DRAIN_NANOS = 100_000_000;

    private static final long DRAIN_NAP_NANOS = 50_000;

    /** 0.32 ms. The connection manager's default would stall a peer without credits for 655 ms at a time. */
    private static final int MIN_RNR_TIMER_CODE = 10;

    private final CmId id;
    private final Queues queues;
    private final Shape shape;
    private final Operations operations;
    private @Nullable Carrier carrier;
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
    Device device() {
        return queues.device;
    }

    Operations operations() {
        return operations;
    }

    @Override
    public Adapter adapter() {
        return new VerbsAdapter(id, queues.device, operations);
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
            drainUntil(() -> failure != null || isSendQueueEmpty(), GOODBYE_NANOS);
            if (carrier != null && queues.frames.hasPathFailed()) {
                id.verbs.failedPaths.note(carrier.remoteAddress(), System.nanoTime());
            }
            Cleanup.quietly(id.id::disconnect);
            drainUntil(() -> isSendQueueEmpty() && queues.receives.isIdle(), DRAIN_NANOS);
        } finally {
            queues.close();
            id.close();
            if (carrier != null) {
                carrier.stream().close();
            }
            operations.failOutstanding();
        }
    }

    /** Takes over the handshake's TCP connection, whose end shows that the peer's process has gone. */
    void endWith(Carrier handshake) {
        carrier = handshake;
    }

    /** Throws if the peer has closed, or written to, a TCP connection that has committed to RDMA. */
    static void checkSilent(Stream stream) throws IOException {
        if (stream.isReadable() && stream.read(ByteBuffer.allocate(1)) > 0) {
            throw new ProtocolException("the peer wrote to the TCP connection of an RDMA link");
        }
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
                long requestId = queues.frames.complete(completion.getWr_id(), completion.getStatus());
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
            if (carrier != null) {
                checkSilent(carrier.stream());
            }
        } catch (IOException ending) {
            failure = ending;
        }
    }

    private void drainUntil(BooleanSupplier done, long limitNanos) {
        boolean interrupted = false;
        long startNanos = System.nanoTime();
        try {
            while (true) {
                boolean late = System.nanoTime() - startNanos > limitNanos;
                noticeEnding();
                takeSendCompletions(null);
                while (queues.receiveCompletions.hasNext()) {
                    queues.receives.complete(queues.receiveCompletions.next().getWr_id());
                }
                if (late || done.getAsBoolean()) {
                    return;
                }
                interrupted |= Thread.interrupted(); // Or parking would return at once.
                LockSupport.parkNanos(DRAIN_NAP_NANOS);
            }
        } catch (IOException deviceIsGone) {
            failure = deviceIsGone;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
