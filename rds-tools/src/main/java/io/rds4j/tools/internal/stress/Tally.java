package io.rds4j.tools.internal.stress;

import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.Recorder;

/** What the tasks of one side have done so far. Thread-safe. */
final class Tally {
    final LongAdder requestsSent = new LongAdder();
    final LongAdder requestsReceived = new LongAdder();
    final LongAdder acksSent = new LongAdder();
    final LongAdder acksReceived = new LongAdder();
    final LongAdder remoteBytesIn = new LongAdder();
    final LongAdder remoteBytesOut = new LongAdder();
    final LongAdder sendNanos = new LongAdder();
    final LongAdder roundTripNanos = new LongAdder();
    final Recorder roundTrips = new Recorder(3);

    long messagesReceived() {
        return requestsReceived.sum() + acksReceived.sum();
    }

    Sample sample() {
        return new Sample(
                System.nanoTime(),
                ProcessHandle.current()
                        .info()
                        .totalCpuDuration()
                        .orElse(Duration.ZERO)
                        .toNanos(),
                requestsSent.sum(),
                requestsReceived.sum(),
                acksSent.sum(),
                acksReceived.sum(),
                remoteBytesIn.sum(),
                remoteBytesOut.sum(),
                sendNanos.sum(),
                roundTripNanos.sum());
    }

    record Sample(
            long nanos,
            long cpuNanos,
            long requestsSent,
            long requestsReceived,
            long acksSent,
            long acksReceived,
            long remoteBytesIn,
            long remoteBytesOut,
            long sendNanos,
            long roundTripNanos) {

        Rates since(Sample earlier, Plan plan) {
            double seconds = Math.max(1, nanos - earlier.nanos) / 1e9;
            double requestsOut = (double) (requestsSent - earlier.requestsSent);
            double requestsIn = (double) (requestsReceived - earlier.requestsReceived);
            double acksOut = (double) (acksSent - earlier.acksSent);
            double acksIn = (double) (acksReceived - earlier.acksReceived);
            double bytes = (requestsOut + requestsIn) * plan.requestBytes() + (acksOut + acksIn) * plan.ackBytes();
            int cores = Runtime.getRuntime().availableProcessors();
            return new Rates(
                    requestsOut / seconds,
                    requestsIn / seconds,
                    bytes / 1024 / seconds,
                    (remoteBytesIn - earlier.remoteBytesIn) / 1024.0 / seconds,
                    (remoteBytesOut - earlier.remoteBytesOut) / 1024.0 / seconds,
                    (sendNanos - earlier.sendNanos) / 1e3 / Math.max(1, requestsOut + acksOut),
                    (roundTripNanos - earlier.roundTripNanos) / 1e3 / Math.max(1, acksIn),
                    100 * ((cpuNanos - earlier.cpuNanos) / 1e9) / seconds / cores);
        }
    }
}
