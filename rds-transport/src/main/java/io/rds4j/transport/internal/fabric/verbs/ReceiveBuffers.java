package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvRecvWR;
import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.SVCPostRecv;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import org.agrona.BitUtil;
import org.agrona.DirectBuffer;

/** The receive buffers of one queue pair. They are used and reposted in order, so each batch is prepared once. */
final class ReceiveBuffers {
    static final int BATCH = 16;

    private static final int CACHE_LINE_BYTES = 64;

    private final IbvQP queuePair;
    private final Registration region;
    private final SafeBuffer memory;
    private final int depth;
    private final int bufferBytes;
    private final List<SVCPostRecv> batches = new ArrayList<>();
    private int nextToPost;

    ReceiveBuffers(IbvQP queuePair, Shape shape, Registration region, SafeBuffer memory) throws IOException {
        this.queuePair = queuePair;
        this.region = region;
        this.memory = memory;
        depth = shape.depth();
        bufferBytes = Header.BYTES + shape.frameBytes();
        for (int first = 0; first < depth; first += BATCH) {
            batches.add(prepare(first, BATCH));
        }
    }

    static int bytesFor(Shape shape) {
        return shape.depth() * BitUtil.align(Header.BYTES + shape.frameBytes(), CACHE_LINE_BYTES);
    }

    void post(int count) throws IOException {
        for (int left = count; left > 0; ) {
            int length = Math.min(left, BATCH - nextToPost % BATCH);
            if (length == BATCH) {
                batches.get(nextToPost / BATCH).execute();
            } else {
                prepare(nextToPost, length).execute().free();
            }
            nextToPost = (nextToPost + length) % depth;
            left -= length;
        }
    }

    DirectBuffer memory() {
        return memory;
    }

    void close() {
        batches.forEach(SVCPostRecv::free);
    }

    @SuppressWarnings("JdkObsolete") // DiSNI takes only a LinkedList.
    private SVCPostRecv prepare(int first, int count) throws IOException {
        List<IbvRecvWR> requests = new ArrayList<>();
        for (int index = first; index < first + count; index++) {
            IbvSge buffer = new IbvSge();
            buffer.setAddr(region.address(offsetOf(index)));
            buffer.setLength(bufferBytes);
            buffer.setLkey(region.localKey());
            IbvRecvWR request = new IbvRecvWR();
            request.setWr_id(index);
            request.setSg_list(new LinkedList<>(List.of(buffer)));
            requests.add(request);
        }
        return queuePair.postRecv(requests, null);
    }

    /** Where the buffer with this request id is in {@link #memory}. */
    int offsetOf(int index) {
        return index * BitUtil.align(bufferBytes, CACHE_LINE_BYTES);
    }
}
