package io.rds4j.benchmarks.workload;

import java.io.IOException;
import java.util.Map;

/** One kind of measurement: what each JVM does in a round. Figures that both report are added up. */
public interface Workload {
    Map<Figure, Double> send(Traffic traffic, long roundNanos) throws IOException;

    Map<Figure, Double> receive(Traffic traffic) throws IOException;

    /** What to run first, if this workload is too gentle to get its code compiled. */
    default Workload warmUp() {
        return this;
    }
}
