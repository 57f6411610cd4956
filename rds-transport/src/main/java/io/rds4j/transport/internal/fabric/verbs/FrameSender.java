package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.SVCPostSend;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.ring.WorkRequest;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;

/** Posts frames. Each gathers a header from registered memory of ours, and its payload from the slab where it lies. */
final class FrameSender {
    private final Device device;
    private final Registration headerRegion;
    private final SafeBuffer headers;
    private final int headersOffset;
    private final SVCPostSend chain;
    private final long[] requestIds;
    private final int frameBytes;
    private final PathTrial trial = new PathTrial();
    private long posted;
    private long completed;
    private long lastBorrowing = -1;

    @SuppressWarnings("JdkObsolete") // DiSNI takes only a LinkedList.
    FrameSender(IbvQP queuePair, Device device, Shape shape, Registration region, SafeBuffer memory, int headersOffset)
            throws IOException {
        this.device = device;
        this.headerRegion = region;
        this.headers = memory;
        this.headersOffset = headersOffset;
        frameBytes = shape.frameBytes();
        requestIds = new long[shape.depth()];
        List<IbvSendWR> requests = new ArrayList<>();
        for (int i = 0; i < shape.depth(); i++) {
            IbvSendWR request = new IbvSendWR();
            request.setOpcode(IbvSendWR.IBV_WR_SEND);
            request.setSg_list(new LinkedList<>(List.of(new IbvSge(), new IbvSge())));
            requests.add(request);
        }
        chain = queuePair.postSend(requests, null);
    }

    void post(WorkRequest first, int count) throws IOException {
        if (count < 1 || posted - completed + count > requestIds.length) {
            throw new IllegalStateException("no room for a chain of " + count + " frames");
        }
        WorkRequest request = first;
        for (int i = 0; i < count; i++, request = request.next()) {
            describe(request, posted + i, chain.getWrMod(i), i == count - 1 ? Natives.END_OF_CHAIN : 0);
        }
        chain.execute();
        if (!trial.hasPassed() && isIdle()) {
            trial.onBusy(System.nanoTime());
        }
        posted += count;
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
        return completed == posted;
    }

    /** Whether the adapter may still read a chunk. */
    boolean borrowsPayload() {
        return lastBorrowing >= completed;
    }

    boolean hasPathFailed() {
        return trial.hasFailed(!isIdle(), System.nanoTime());
    }

    void close() {
        chain.free();
    }

    private void describe(WorkRequest request, long position, SVCPostSend.SendWRMod target, int flags)
            throws IOException {
        int slot = slotOf(position);
        int headerOffset = headersOffset + slot * Header.BYTES;
        requestIds[slot] = request.id();
        request.header().writeTo(headers, headerOffset);
        target.setWr_id(position);
        target.setSend_flags(flags
                | (request.isSignalled() ? IbvSendWR.IBV_SEND_SIGNALED : 0)
                | (request.isSolicited() ? IbvSendWR.IBV_SEND_SOLICITED : 0));
        if (request.payloadLength() == frameBytes) {
            trial.onFullFrame(position);
        }
        if (request.payloadLength() > 0) {
            lastBorrowing = position;
            Registration slab = device.registrationOf(request.slab());
            point(target.getSgeMod(0), headerRegion, headerOffset, Header.BYTES);
            point(target.getSgeMod(1), slab, request.payloadOffset(), request.payloadLength());
        } else {
            // A prepared request always has two pieces, and some adapters take a length of 0 to mean 2 GiB.
            int half = Header.BYTES / 2;
            point(target.getSgeMod(0), headerRegion, headerOffset, half);
            point(target.getSgeMod(1), headerRegion, headerOffset + half, half);
        }
    }

    private int slotOf(long position) {
        return (int) (position % requestIds.length);
    }

    private static void point(SVCPostSend.SgeMod piece, Registration region, int offset, int length) {
        piece.setAddr(region.address(offset));
        piece.setLength(length);
        piece.setLkey(region.localKey());
    }
}
