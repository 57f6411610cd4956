package io.rds4j.transport.internal.ring;

import io.rds4j.cong.internal.Credits;
import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import java.io.IOException;
import java.net.ProtocolException;

/** Counts the receive buffers that frames have used, and reposts them in batches. The fabric owns the memory. */
final class ReceiveRing {
    static final int REFILL_BATCH = 16;

    private final QueuePair queuePair;
    private final Credits credits;
    private final Counters counters;
    private int usedBuffers;

    ReceiveRing(QueuePair queuePair, Credits credits, Counters counters) {
        this.queuePair = queuePair;
        this.credits = credits;
        this.counters = counters;
    }

    /** Checks that the peer had a credit for the frame that has just arrived. */
    void admit() throws ProtocolException {
        if (usedBuffers + credits.postedCredits() >= queuePair.depth()) {
            throw new ProtocolException("the peer sent a frame without a credit");
        }
        counters.increment(Counter.FRAMES_RECEIVED);
    }

    /** Gives up the buffer of the frame that was admitted last. */
    void recycle() throws IOException {
        if (++usedBuffers == REFILL_BATCH) {
            queuePair.postReceives(REFILL_BATCH);
            usedBuffers = 0;
            credits.addPosted(REFILL_BATCH);
            counters.increment(Counter.RECEIVE_REFILLS);
        }
    }
}
