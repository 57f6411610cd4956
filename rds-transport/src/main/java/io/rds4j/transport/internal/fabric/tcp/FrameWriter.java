package io.rds4j.transport.internal.fabric.tcp;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.fabric.PostedRequests;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.ring.WorkRequest;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.nio.ByteOrder;

/** Writes posted requests to a stream, all that are waiting in one gathering write. */
final class FrameWriter {
    static final int LEAD_BYTES = TcpQueuePair.PREFIX_BYTES + Header.BYTES;

    private final Stream stream;
    private final GatheringWrite gather;
    private final PostedRequests posted;
    private int oldestWrittenBytes;

    FrameWriter(Stream stream, GatheringWrite gather, PostedRequests posted) {
        this.posted = posted;
        this.stream = stream;
        this.gather = gather;
    }

    boolean canWrite() {
        return posted.unwritten() > 0 && !stream.isWriteBlocked();
    }

    void write() throws IOException {
        while (canWrite()) {
            SafeBuffer leads = gather.begin();
            WorkRequest request = posted.firstUnwritten();
            for (int left = Math.min(posted.unwritten(), GatheringWrite.MAX_FRAMES); left > 0; left--) {
                int offset = gather.addLead();
                int length = request.payloadLength();
                leads.putInt(offset, Header.BYTES + length, ByteOrder.BIG_ENDIAN);
                request.header().writeTo(leads, offset + TcpQueuePair.PREFIX_BYTES);
                if (length > 0) {
                    gather.addPayload(request.slab(), request.payloadOffset(), length);
                }
                request = request.next();
            }
            advance(gather.writeTo(stream, oldestWrittenBytes));
        }
    }

    private void advance(long writtenBytes) {
        long left = oldestWrittenBytes + writtenBytes;
        while (posted.unwritten() > 0
                && left >= LEAD_BYTES + posted.firstUnwritten().payloadLength()) {
            left -= LEAD_BYTES + posted.firstUnwritten().payloadLength();
            posted.onWritten();
        }
        oldestWrittenBytes = (int) left;
    }
}
