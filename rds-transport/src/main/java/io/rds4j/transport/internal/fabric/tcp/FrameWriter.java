package io.rds4j.transport.internal.fabric.tcp;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.fabric.PostedRequests;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.ring.WorkRequest;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Writes posted requests to a stream, all that are waiting in one gathering write. */
final class FrameWriter {
    private static final int LEAD_BYTES = TcpQueuePair.PREFIX_BYTES + Header.BYTES;

    private final Stream stream;
    private final TcpBuffers shared;
    private final PostedRequests posted;
    private int oldestWrittenBytes;

    FrameWriter(Stream stream, TcpBuffers shared, PostedRequests posted) {
        this.posted = posted;
        this.stream = stream;
        this.shared = shared;
    }

    boolean canWrite() {
        return posted.unwritten() > 0 && !stream.isWriteBlocked();
    }

    void write() throws IOException {
        while (canWrite()) {
            WorkRequest first = posted.firstUnwritten();
            int frames = Math.min(posted.unwritten(), TcpBuffers.MAX_FRAMES_PER_WRITE);
            int pieces = gather(first, frames);
            try {
                skipWritten();
                advance(stream.write(shared.gather, pieces));
            } finally {
                returnViews(first, frames, pieces);
            }
        }
    }

    private int gather(WorkRequest first, int frames) {
        SafeBuffer staging = shared.staging;
        int pieces = 0;
        int runStart = 0;
        int position = 0;
        WorkRequest request = first;
        for (int i = 0; i < frames; i++, request = request.next()) {
            int length = request.payloadLength();
            staging.putInt(position, Header.BYTES + length, ByteOrder.BIG_ENDIAN);
            request.header().writeTo(staging, position + TcpQueuePair.PREFIX_BYTES);
            position += LEAD_BYTES;
            boolean inline = length <= TcpBuffers.INLINE_BYTES;
            if (inline && length > 0) {
                staging.putBytes(position, request.slab().buffer(), request.payloadOffset(), length);
                position += length;
            }
            if (!inline || i == frames - 1) {
                shared.gather[pieces++] = shared.stagingViews[i].limit(position).position(runStart);
                runStart = position;
            }
            if (!inline) {
                shared.gather[pieces++] = request.slab().borrowView(request.payloadOffset(), length);
            }
        }
        return pieces;
    }

    private void skipWritten() {
        for (int i = 0, left = oldestWrittenBytes; left > 0; i++) {
            ByteBuffer piece = shared.gather[i];
            int skipped = Math.min(left, piece.remaining());
            piece.position(piece.position() + skipped);
            left -= skipped;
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

    private void returnViews(WorkRequest first, int frames, int pieces) {
        WorkRequest request = first;
        for (int i = 0; i < frames; i++, request = request.next()) {
            if (request.payloadLength() > TcpBuffers.INLINE_BYTES) {
                request.slab().returnViews();
            }
        }
        Arrays.fill(shared.gather, 0, pieces, shared.stagingViews[0]); // Or the array would keep freed slabs alive.
    }
}
