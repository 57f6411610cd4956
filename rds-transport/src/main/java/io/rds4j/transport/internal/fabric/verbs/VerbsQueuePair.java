package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvWC;
import io.rds4j.transport.internal.fabric.Carrier;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.ring.Adapter;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.WorkRequest;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** An established, reliable-connected queue pair. A failure is reported only after the frames that came before it. */
public final class VerbsQueuePair implements QueuePair {
    /** How long the last frames of a closed link have to arrive. */
    private static final long DRAIN_NANOS = 20_000_000;

    private static final long DRAIN_NAP_NANOS = 50_000;

    /** 0.32 ms. The connection manager's default would stall a peer that retries for 655 ms at a time. */
    private static final int MIN_RNR_TIMER_CODE = 10;

    private final CmId id;
    private final Queues queues;
    private final Shape shape;
    private final Operations operations;
    private final String peer;
    private final String path;
    private @Nullable Carrier carrier;
    private @Nullable IOException failure;
    private boolean failureExplained;
    private boolean closed;

    VerbsQueuePair(CmId id, Queues queues) throws IOException {
        this.id = id;
        this.queues = queues;
        shape = queues.shape;
        operations = queues.operations;
        peer = id.remoteAddress().getAddress().getHostAddress();
        path = Natives.describePath(Natives.handle(queues.queuePair));
        if (queues.peerRetries) {
            Natives.setMinRnrTimer(Natives.handle(queues.queuePair), MIN_RNR_TIMER_CODE);
        }
    }

    /** Where to register memory for use with this queue pair. */
    Device device() {
        return queues.device;
    }

    @Override
    public @Nullable Adapter adapter() {
        return queues.device.capabilities.iWarp() ? null : new VerbsAdapter(id, queues);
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
    public boolean hasAckRequest() {
        return true;
    }

    @Override
    public void postAck(Header header) throws IOException {
        queues.frames.postLoneAck(header);
    }

    @Override
    public void postReceives(int count) throws IOException {
        queues.receives.post(count);
    }

    @Override
    public void pollSends(Completions completions) throws IOException {
        queues.chain.post();
        takeSendCompletions(completions);
    }

    @Override
    public boolean pollReceives(Completions completions) throws IOException {
        // First, so that whatever the peer sent before it left is in the queue by the time that we look.
        noticeEnding();
        int arrived = 0;
        while (arrived < CompletionQueue.BATCH && queues.receiveCompletions.hasNext()) {
            IbvWC completion = queues.receiveCompletions.next();
            int offset = queues.receives.offsetOf((int) completion.getWr_id());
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
        queues.chain.post();
        queues.arm();
        noticeEnding();
        return failure == null && !queues.sendCompletions.hasNext() && !queues.receiveCompletions.hasNext();
    }

    @Override
    public boolean pollsCheaply() {
        return true;
    }

    /**
     * Waits for nobody. If the adapter has the caller's memory, the queue pair is destroyed here. Otherwise the worker
     * lets the last frames arrive first, since one of them may be an ack.
     */
    @Override
    public void close() {
        if (closed) {
            return;
        }
        Cleanup.quietly(() -> takeSendCompletions(null));
        boolean borrows = queues.frames.borrowsPayload() || !operations.isIdle();
        boolean drains = !borrows && failure == null && !queues.frames.isIdle();
        if (!drains) {
            Cleanup.quietly(id.id::disconnect);
        }
        if (!operations.isIdle()) { // A read that has only just ended may have let its notice go.
            Cleanup.quietly(() -> takeSendCompletions(null));
        }
        if (borrows) {
            queues.stop();
        }
        queues.abandon();
        id.stopWaking();
        operations.failOutstanding();
        if (carrier != null) {
            if (queues.frames.hasPathFailed()) {
                id.verbs.failedPaths.note(carrier.remoteAddress(), System.nanoTime());
            }
            carrier.stream().close();
        }
        long closedNanos = System.nanoTime();
        id.verbs.worker.execute(() -> {
            if (drains) {
                Cleanup.quietly(() -> drain(closedNanos));
                Cleanup.quietly(id.id::disconnect);
            }
            queues.close();
            id.close();
        });
        closed = true; // Last, since a close that ran out of heap is repeated.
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

    private void takeSendCompletions(@Nullable Completions completions) throws IOException {
        while (queues.sendCompletions.hasNext()) {
            IbvWC completion = queues.sendCompletions.next();
            boolean succeeded = succeeded(completion, "send");
            if (Operations.isOperation(completion.getWr_id())) {
                operations.complete(completion.getWr_id(), completion.getStatus());
            } else if (completion.getWr_id() == FrameSender.LONE_ACK_ID) {
                queues.frames.onLoneAckCompleted();
                if (succeeded && completions != null) {
                    completions.onAckSent();
                }
            } else if (completion.getWr_id() != FrameSender.BIND_ID) {
                long requestId = queues.frames.complete(completion.getWr_id(), completion.getStatus());
                if (succeeded && completions != null) {
                    completions.onSent(requestId);
                }
            }
        }
    }

    /** Keeps the first error that is more than a flush. A vendor's first question is what its own code was. */
    private boolean succeeded(IbvWC completion, String kind) {
        int status = completion.getStatus();
        if (status == CompletionQueue.SUCCESS) {
            return true;
        }
        if (failure == null || (status != PathTrial.FLUSHED && !failureExplained)) {
            failureExplained = status != PathTrial.FLUSHED;
            failure =
                    new IOException("an RDMA " + kind + " failed: " + Natives.describeStatus(status) + " (vendor_err 0x"
                            + Integer.toHexString(CompletionQueue.vendorErrorOf(completion)) + ", device "
                            + queues.device.capabilities.name() + ", peer " + peer + ", " + path + ")");
        }
        return false;
    }

    private void noticeEnding() {
        if (failure != null) {
            return;
        }
        try {
            CmId.Event event = id.nextEvent(); // On an established connection, each means its end.
            if (event != null) {
                throw event.asFailure();
            }
            if (carrier != null) {
                checkSilent(carrier.stream());
            }
        } catch (IOException ending) {
            failure = ending;
        }
    }

    private void drain(long closedNanos) throws IOException {
        while (failure == null && !queues.frames.isIdle() && System.nanoTime() - closedNanos < DRAIN_NANOS) {
            LockSupport.parkNanos(DRAIN_NAP_NANOS);
            takeSendCompletions(null);
        }
    }
}
