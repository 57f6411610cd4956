package io.rds4j.benchmarks.workload;

import io.rds4j.benchmarks.contender.Endpoint;

/** Throws unless each lane arrives once, whole and in order. Where loss is allowed, it counts the gaps instead. */
final class SequenceCheck implements Endpoint.Sink {
    private final long[] expected;
    private final boolean mayLose;
    private long received;
    private long lost;
    private int endedLanes;
    private long lastStampNanos;

    SequenceCheck(int lanes, boolean mayLose) {
        expected = new long[lanes];
        this.mayLose = mayLose;
    }

    /** Clears the counts. The sequences go on. */
    void startRound() {
        received = 0;
        lost = 0;
        endedLanes = 0;
    }

    @Override
    public void accept(byte[] payload, int length) {
        long sequence = Payload.sequence(payload);
        int lane = Payload.lane(payload);
        if (length != payload.length || sequence != Payload.trailer(payload) || lane < 0 || lane >= expected.length) {
            throw new IllegalStateException("datagram " + sequence + " is damaged, " + length + " bytes long");
        }
        if (sequence != expected[lane]) {
            if (!mayLose) {
                throw new IllegalStateException("lane " + lane + " expected " + expected[lane] + ", got " + sequence);
            }
            if (sequence < expected[lane]) {
                return;
            }
            lost += sequence - expected[lane];
        }
        expected[lane] = sequence + 1;
        received++;
        if (Payload.isLast(payload)) {
            endedLanes++;
            lastStampNanos = Payload.stampNanos(payload);
        }
    }

    long received() {
        return received;
    }

    long lost() {
        return lost;
    }

    boolean roundEnded() {
        return endedLanes == expected.length;
    }

    long lastStampNanos() {
        return lastStampNanos;
    }
}
