package io.rds4j.transport.internal.fabric.verbs;

import io.rds4j.transport.internal.ring.WorkRequest;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.util.ArrayDeque;
import org.agrona.BufferUtil;
import org.agrona.MutableDirectBuffer;

/**
 * Posts frames. Each gathers a header from registered memory of ours, and its payload from the slab where it lies. A
 * frame's request has its position as its id, counted from 0.
 */
final class FrameSender {
    /** Requests besides the ring's, as in Linux's RDS. */
    static final int LONE_ACKS = 1;

    static final long LONE_ACK_ID = Long.MAX_VALUE;

    /** Of a request that leaves just before a frame, and completes only if it fails. */
    static final long BIND_ID = Long.MAX_VALUE - 1;

    private final RequestChain chain;
    private final Device device;
    private final Headers headers;
    private final long[] requestIds;
    private final int frameBytes;
    private final int inlineBytes;
    private final PathTrial trial = new PathTrial();
    private final ArrayDeque<Integer> keysToInvalidate = new ArrayDeque<>(0);
    private long posted;
    private long completed;
    private long lastBorrowing = -1;
    private boolean fenceDue;
    private boolean loneAckOutstanding;

    /** Room for {@link #headerBytesFor} at {@code offset} of registered memory. */
    record Headers(MutableDirectBuffer memory, Registration registration, int offset) {}

    FrameSender(RequestChain chain, Device device, Shape shape, int inlineBytes, Headers headers) {
        this.chain = chain;
        this.device = device;
        this.inlineBytes = inlineBytes;
        this.headers = headers;
        frameBytes = shape.frameBytes();
        requestIds = new long[shape.depth()];
    }

    static int headerBytesFor(Shape shape) {
        return (shape.depth() + LONE_ACKS) * Header.BYTES;
    }

    /** The one-sided requests that wait in the chain leave in the same post, first. */
    void post(WorkRequest first, int count) throws IOException {
        if (count < 1 || posted - completed + count > requestIds.length) {
            throw new IllegalStateException("no room for a chain of " + count + " frames");
        }
        WorkRequest request = first;
        for (int i = 0; i < count; i++, request = request.next()) {
            add(request, posted + i);
        }
        chain.post();
        if (!trial.hasPassed() && completed == posted) {
            trial.onBusy(System.nanoTime());
        }
        posted += count;
    }

    void postLoneAck(Header header) throws IOException {
        loneAckOutstanding = true;
        int flags = RequestChain.SIGNALLED | RequestChain.SOLICITED | inlineFlagFor(0);
        addHeader(LONE_ACK_ID, requestIds.length, header, flags);
        chain.post();
    }

    void onLoneAckCompleted() {
        loneAckOutstanding = false;
    }

    void fenceNext() {
        fenceDue = true;
    }

    void invalidateWithNext(int remoteKey) {
        keysToInvalidate.add(remoteKey);
    }

    /** Notes that the frame at {@code position} has left the queue, and returns the id that the ring knows it by. */
    long complete(long position, int status) {
        if (!trial.hasPassed()) {
            trial.onCompleted(position, status, System.nanoTime());
        }
        completed = position + 1;
        return requestIds[slotOf(position)];
    }

    boolean isIdle() {
        return completed == posted && !loneAckOutstanding;
    }

    /** Whether the adapter may still read a chunk. */
    boolean borrowsPayload() {
        return lastBorrowing >= completed;
    }

    boolean hasPathFailed() {
        return trial.hasFailed(completed != posted, System.nanoTime());
    }

    private void add(WorkRequest request, long position) throws IOException {
        int length = request.payloadLength();
        int inline = inlineFlagFor(length);
        int flags = (request.isSignalled() ? RequestChain.SIGNALLED : 0)
                | (request.isSolicited() ? RequestChain.SOLICITED : 0);
        requestIds[slotOf(position)] = request.id();
        addHeader(position, slotOf(position), request.header(), flags | inline);
        if (length == frameBytes) {
            trial.onFullFrame(position);
        }
        if (length > 0 && inline != 0) {
            chain.gather(BufferUtil.address(request.slab().bytes()) + request.payloadOffset(), length, 0);
        } else if (length > 0) {
            lastBorrowing = position;
            Registration slab = device.registrationOf(request.slab());
            chain.gather(slab.address(request.payloadOffset()), length, slab.localKey());
        }
    }

    private void addHeader(long id, int slot, Header header, int flags) {
        Integer ending = keysToInvalidate.poll();
        if (ending != null) { // Fenced, or the window could end under a read.
            chain.add(id, RequestChain.SEND_WITH_INVALIDATE, flags | RequestChain.FENCE)
                    .invalidate(ending);
        } else {
            chain.add(id, RequestChain.SEND, fenceDue ? flags | RequestChain.FENCE : flags);
        }
        fenceDue = false;
        int offset = headers.offset() + slot * Header.BYTES;
        header.writeTo(headers.memory(), offset);
        chain.gather(
                headers.registration().address(offset),
                Header.BYTES,
                headers.registration().localKey());
    }

    private int inlineFlagFor(int payloadBytes) {
        return Header.BYTES + payloadBytes <= inlineBytes ? RequestChain.INLINE : 0;
    }

    private int slotOf(long position) {
        return (int) (position % requestIds.length);
    }
}
