package io.rds4j.transport.internal.observe;

import io.rds4j.transport.internal.queue.Failure;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * What a node looked like while it was being collected. Each row is true of one moment, and two rows need not be of the
 * same. The API, JMX, Micrometer and the stats file all render this.
 */
public record NodeSnapshot(
        UUID id,
        String name,
        Map<String, Long> counters,
        Map<Failure.Cause, Long> undelivered,
        long sendBufferBytes,
        long receiveBufferBytes,
        long bufferLimitBytes,
        List<SocketSnapshot> sockets,
        List<ConnectionSnapshot> connections) {}
