package io.rds4j.benchmarks.workload;

import java.io.IOException;
import java.util.Map;

/** Times datagrams from their stamp to their arrival. On Linux, all JVMs of a host read one monotonic clock. */
public interface OneWay extends Workload {
    @Override
    default Map<Figure, Double> receive(Traffic traffic) throws IOException {
        traffic.receiveAll((payload, length) -> {
            traffic.arrivals.accept(payload, length);
            long stampNanos = Payload.stampNanos(payload);
            if (stampNanos != Lane.UNTIMED) {
                traffic.delayNanos.recordValue(System.nanoTime() - stampNanos);
            }
        });
        return Figure.percentiles(traffic.delayNanos);
    }
}
