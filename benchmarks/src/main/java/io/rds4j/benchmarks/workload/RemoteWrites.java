package io.rds4j.benchmarks.workload;

import io.rds4j.MemoryKey;
import io.rds4j.MemoryRegion;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RemoteRegion;
import io.rds4j.benchmarks.contender.Endpoint;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Writes into the receiver's memory as fast as rds4j takes them, timed from the first call to the last success. As in
 * a {@link Flood}, they come from the heap and each replaces the one before. The receiver checks the last.
 */
public final class RemoteWrites implements Workload {
    /** The next is always queued when one ends. */
    private static final int PENDING_WRITES = 3;

    @Override
    public Map<Figure, Double> send(Traffic traffic, long roundNanos) throws IOException {
        ByteBuffer invitation = ByteBuffer.allocate(Integer.BYTES + MemoryKey.BYTES);
        while (invitation.hasRemaining()) {
            traffic.endpoint.receive(0, (payload, length) -> invitation.put(payload, 0, invitation.capacity()));
        }
        var owner = new InetSocketAddress(Endpoint.LOOPBACK, invitation.flip().getInt());
        try (var socket = new RdsSocket(0, Endpoint.LOOPBACK)) {
            RemoteRegion remote = socket.remoteRegion(owner, MemoryKey.decode(invitation));
            var payloads = new byte[PENDING_WRITES][];
            Arrays.setAll(payloads, i -> Payload.forLane(0, traffic.shape.bytes()));
            remote.write(0).join(); // Finds the owner, which a stream has done before it is timed.

            long startNanos = System.nanoTime();
            long writes = writeUntil(remote, payloads, startNanos + roundNanos);
            double bytesPerNano = writes * traffic.shape.bytes() / (double) (System.nanoTime() - startNanos);

            traffic.finish(writes); // In place of a time stamp, so that the receiver knows what must be there.
            return Map.of(Figure.BANDWIDTH, bytesPerNano);
        }
    }

    @Override
    public Map<Figure, Double> receive(Traffic traffic) throws IOException {
        int bytes = traffic.shape.bytes();
        try (var socket = new RdsSocket(0, Endpoint.LOOPBACK);
                MemoryRegion region = RdsNode.shared().allocateRegion(bytes)) {
            MemoryKey key = region.grant(0, bytes, MemoryRegion.Access.WRITE);
            var payload = new byte[bytes];
            ByteBuffer.wrap(payload).putInt(socket.getLocalPort()).put(key.encode());
            traffic.endpoint.outlet(0, payload).send();
            traffic.receiveAll(traffic.arrivals);

            region.buffer().get(payload);
            long writes = traffic.arrivals.lastStampNanos();
            if (Payload.sequence(payload) != writes || Payload.trailer(payload) != writes) {
                throw new IllegalStateException("the region does not hold write " + writes);
            }
            return Map.of();
        }
    }

    private static long writeUntil(RemoteRegion remote, byte[][] payloads, long endNanos) {
        var pending = new ArrayDeque<CompletableFuture<Void>>();
        long writes = 0;
        while (System.nanoTime() - endNanos < 0) {
            if (pending.size() == payloads.length) {
                pending.remove().join();
            }
            byte[] payload = payloads[(int) (writes % payloads.length)];
            Payload.write(payload, ++writes, Lane.UNTIMED, false);
            pending.add(remote.write(0, ByteBuffer.wrap(payload)));
        }
        pending.forEach(CompletableFuture::join);
        return writes;
    }
}
