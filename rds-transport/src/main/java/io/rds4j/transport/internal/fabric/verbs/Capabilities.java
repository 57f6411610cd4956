package io.rds4j.transport.internal.fabric.verbs;

import io.rds4j.transport.internal.ring.QueuePair;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * What a device says that it can do. libdisni calls the constructor.
 *
 * @param iWarp whether it speaks iWARP, on which a write completes before it is placed, and a read's target must be open
 *     to every peer's writes. So there it carries frames only
 * @param queueDepth the most entries of a work queue or a completion queue
 * @param outstandingReads how many it can have under way on a queue pair, in the direction that allows fewer
 * @param pagesOnDemand whether it can read and write memory that is not pinned
 * @param windows whether it has memory windows of type 2, which a peer can end
 * @param invalidates whether its sends can end a peer's window
 */
record Capabilities(
        String name,
        boolean iWarp,
        boolean atomics,
        int queueDepth,
        int gatherEntries,
        int readGatherEntries,
        int outstandingReads,
        long regionBytes,
        boolean pagesOnDemand,
        boolean atomicsOnDemand,
        boolean windows,
        boolean invalidates) {

    /** A frame's header and its payload. */
    static final int FRAME_GATHER_ENTRIES = 2;

    /** The largest shape within {@code wanted} that the device has room for, or an exception that says why none. */
    Shape fit(Shape wanted) throws IOException {
        int room = queueDepth - FrameSender.LONE_ACKS;
        int depth = Math.min(wanted.depth(), (room - 1) / ReceiveBuffers.BATCH * ReceiveBuffers.BATCH);
        // Credits tell a peer of a smaller ring. One without them relies on the size.
        int leastDepth = wanted.retriesWhenNotReady() ? wanted.depth() : QueuePair.MIN_DEPTH;
        require(depth >= leastDepth, "its queues hold " + queueDepth + ", too few for " + leastDepth + " frames");
        require(gatherEntries >= FRAME_GATHER_ENTRIES, "it cannot gather a frame from two places");
        require(iWarp || outstandingReads > 0, "it has no remote reads");
        require(!iWarp || !wanted.retriesWhenNotReady(), "it is an iWARP device, which Linux's RDS does not support");
        int operationDepth = Math.min(wanted.operationDepth(), room - depth);
        return new Shape(depth, wanted.frameBytes(), operationDepth, wanted.retriesWhenNotReady());
    }

    /** What is done another way on this device, and why, for its operator. */
    List<String> shortfalls(Shape fitted) {
        List<String> lines = new ArrayList<>();
        if (iWarp) {
            lines.add("it is an iWARP device, so remote memory travels in frames");
        } else if (!atomics) {
            lines.add("it has no atomics, so the node carries out those of its peers");
        }
        if (fitted.operationDepth() < VerbsFabric.SHAPE.operationDepth()) {
            lines.add("its queues hold " + queueDepth + ", so a link has room for " + fitted.depth() + " frames and "
                    + fitted.operationDepth() + " remote operations");
        }
        return lines;
    }

    private void require(boolean condition, String otherwise) throws IOException {
        if (!condition) {
            throw new IOException("the RDMA device " + name + " cannot carry a link: " + otherwise);
        }
    }
}
