package io.rds4j.benchmarks.workload;

import io.rds4j.benchmarks.contender.Endpoint;
import java.io.IOException;

/** One numbered sequence of datagrams, sent by one thread over one route. */
final class Lane {
    static final long UNTIMED = 0;

    private final Endpoint endpoint;
    private final int route;
    private final byte[] payload;
    private final Endpoint.Outlet outlet;
    private long sequence;

    Lane(Endpoint endpoint, int route, byte[] payload) {
        this.endpoint = endpoint;
        this.route = route;
        this.payload = payload;
        outlet = endpoint.outlet(route, payload);
    }

    /** The same lane in memory allocated by the calling thread, so that threads share no cache line of ours. */
    Lane movedToThisThread() {
        var moved = new Lane(endpoint, route, payload.clone());
        moved.sequence = sequence;
        return moved;
    }

    void send(long stampNanos) throws IOException {
        Payload.write(payload, sequence++, stampNanos, false);
        outlet.send();
    }

    void sendLast(long stampNanos) throws IOException {
        Payload.write(payload, sequence++, stampNanos, true);
        outlet.send();
    }

    void repeat() throws IOException {
        outlet.send();
    }
}
