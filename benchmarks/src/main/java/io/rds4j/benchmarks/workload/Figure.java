package io.rds4j.benchmarks.workload;

import java.util.EnumMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.HdrHistogram.Histogram;

/** What a round can yield. */
public enum Figure {
    RATE("M/s"),
    BANDWIDTH("GB/s"),
    THOUSANDS("k/s"),
    MEDIAN("median µs"),
    P99("p99 µs"),
    TIME_PER_CALL("µs/call"),
    TIME_PER_DATAGRAM("ns/datagram"),
    FIRST_ANSWER("first answer ms"),
    JVM_CPU("JVM's CPU ms"),
    P90_MILLIS("p90 ms"),
    BULK("bulk Mbit/s"),
    WIRE("wire/payload"),
    SHARES("largest/least share"),
    SHARES_FROM_START("the same from the start"),
    PER_PEER("KB/idle peer"),
    MEMORY("MiB held"),
    IDLE_CPU("idle % of a core"),
    ACK_ONLY("ack-only/trip"),
    ALLOCATED("B allocated/datagram"),
    LOST("% lost"),
    /** Of both JVMs, with their collectors and compilers. */
    CPU_EACH("CPU µs each"),
    SENDER_CPU_EACH("sender's CPU µs each"),
    CALLER_CPU_EACH("calling thread's CPU µs each"),
    SENDER_CPU("sender cores"),
    RECEIVER_CPU("receiver cores"),
    /** Time in the JIT compilers of both JVMs, over the round's. */
    COMPILING("JIT cores"),
    /** How many datagrams or calls there were, which other figures are divided by. */
    DATAGRAMS("datagrams");

    private final String heading;

    Figure(String heading) {
        this.heading = heading;
    }

    public static Map<Figure, Double> percentiles(Histogram delayNanos) {
        return Map.of(
                MEDIAN, delayNanos.getValueAtPercentile(50) / 1e3,
                P99, delayNanos.getValueAtPercentile(99) / 1e3);
    }

    /** As words of the form NAME=value. */
    public static String format(Map<Figure, Double> figures) {
        return figures.entrySet().stream().map(Object::toString).collect(Collectors.joining(" "));
    }

    /** Reads what {@link #format} wrote, and adds up a figure that is there twice. */
    public static Map<Figure, Double> parse(String words) {
        var figures = new EnumMap<Figure, Double>(Figure.class);
        for (String word : words.split(" ", -1)) {
            int equals = word.indexOf('=');
            figures.merge(
                    valueOf(word.substring(0, Math.max(0, equals))),
                    Double.valueOf(word.substring(equals + 1)),
                    Double::sum);
        }
        return figures;
    }

    public String heading() {
        return heading;
    }

    public boolean moreIsBetter() {
        return this == RATE || this == BANDWIDTH || this == THOUSANDS || this == BULK;
    }

    /** Whether the JVMs report totals, which the harness divides by {@link #DATAGRAMS}. */
    public boolean isPerDatagram() {
        return this == ALLOCATED || this == ACK_ONLY || this == CPU_EACH || this == SENDER_CPU_EACH;
    }
}
