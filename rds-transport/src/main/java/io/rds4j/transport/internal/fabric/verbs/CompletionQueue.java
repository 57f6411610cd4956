package io.rds4j.transport.internal.fabric.verbs;

import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvCompChannel;
import com.ibm.disni.verbs.IbvContext;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.SVCPollCq;
import com.ibm.disni.verbs.SVCReqNotify;
import java.io.IOException;
import java.util.Arrays;

/** A completion queue, read in batches, whose next entry can be looked at without taking it. */
final class CompletionQueue {
    static final int SUCCESS = 0;
    static final int REMOTE_ACCESS_ERROR = 10;
    static final int BATCH = 32;

    final IbvCQ queue;

    private final IbvWC[] batch = new IbvWC[BATCH];
    private final SVCPollCq poll;
    private final SVCReqNotify eventRequest;
    private int next;
    private int end;

    CompletionQueue(IbvContext context, IbvCompChannel channel, int entries, boolean solicitedOnly) throws IOException {
        Arrays.setAll(batch, i -> new IbvWC());
        queue = context.createCQ(channel, entries, 0);
        poll = queue.poll(batch, BATCH);
        eventRequest = queue.reqNotification(solicitedOnly);
    }

    /** Of a failed completion. libdisni puts it where DiSNI reads it. */
    static int vendorErrorOf(IbvWC completion) {
        return completion.getOpcode();
    }

    boolean hasNext() throws IOException {
        if (next == end) {
            end = poll.execute().getPolls();
            next = 0;
        }
        return next < end;
    }

    /** Valid until the next {@link #hasNext}. Of a failed one, only the id, the status and the vendor's error are. */
    IbvWC next() {
        return batch[next++];
    }

    void requestEvent() throws IOException {
        eventRequest.execute();
    }

    void close() throws IOException {
        poll.free();
        queue.destroyCQ();
    }
}
