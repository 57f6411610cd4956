package io.rds4j.benchmarks.workload;

/** What a round can yield. */
public enum Figure {
    RATE("M/s"),
    BANDWIDTH("GB/s"),
    MEDIAN("median µs"),
    P99("p99 µs"),
    TIME_PER_DATAGRAM("ns/datagram"),
    MEMORY("MiB held"),
    IDLE_CPU("idle % of a core"),
    ACK_ONLY("ack-only/trip"),
    ALLOCATED("B allocated/datagram"),
    LOST("% lost"),
    SENDER_CPU("sender cores"),
    RECEIVER_CPU("receiver cores"),
    /** Time in the JIT compilers of both JVMs, over the round's. */
    COMPILING("JIT cores"),
    /** How many arrived at the receiver, which other figures are divided by. */
    DATAGRAMS("datagrams");

    private final String heading;

    Figure(String heading) {
        this.heading = heading;
    }

    public String heading() {
        return heading;
    }

    public boolean moreIsBetter() {
        return this == RATE || this == BANDWIDTH;
    }
}
