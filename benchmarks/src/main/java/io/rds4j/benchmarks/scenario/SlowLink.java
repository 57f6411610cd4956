package io.rds4j.benchmarks.scenario;

import io.rds4j.benchmarks.workload.Traffic;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;

/**
 * A link of so many bits a second in each direction, which needs no root. It relays TCP from another loopback address,
 * and reads slowly, so that the queue forms in the sender's kernel, as it does before a real one.
 */
final class SlowLink {
    private static final byte[] FAR_HOST = {127, 0, 0, 2};
    private static final int PACKET_BYTES = 16 << 10;
    private static final int QUEUE_BYTES = 64 << 10;

    /** Sleeps end late, and a link that could not make up for that would be slower than it says. */
    private static final long CATCH_UP_NANOS = 2_000_000;

    private final long bitsPerSecond;
    private final Direction in = new Direction();
    private final Direction out = new Direction();

    SlowLink(long bitsPerSecond) {
        this.bitsPerSecond = bitsPerSecond;
    }

    /** Where to send in order to reach a relayed port. */
    static InetSocketAddress far(int port) throws IOException {
        return new InetSocketAddress(InetAddress.getByAddress(FAR_HOST), port);
    }

    void relay(int port) throws IOException {
        var listener = new ServerSocket();
        listener.setReceiveBufferSize(QUEUE_BYTES);
        listener.bind(far(port));
        Threads.repeat("slow-link", () -> {
            Socket caller = listener.accept();
            var callee = new Socket();
            callee.setReceiveBufferSize(QUEUE_BYTES);
            callee.connect(Sockets.loopback(port));
            Threads.start("slow-link-in", () -> in.carry(caller, callee));
            Threads.start("slow-link-out", () -> out.carry(callee, caller));
        });
    }

    private final class Direction {
        private long freeNanos = System.nanoTime();

        void carry(Socket from, Socket to) {
            try (from;
                    to) {
                to.setTcpNoDelay(true);
                var packet = new byte[PACKET_BYTES];
                for (int length; (length = from.getInputStream().read(packet)) >= 0; ) {
                    Traffic.sleepUntil(book(length));
                    to.getOutputStream().write(packet, 0, length);
                }
            } catch (IOException closed) {
                // Closing both tells the two ends, whose business it is.
            }
        }

        /** Returns when these bytes will have crossed. */
        private synchronized long book(int bytes) {
            freeNanos =
                    Math.max(freeNanos, System.nanoTime() - CATCH_UP_NANOS) + bytes * 8_000_000_000L / bitsPerSecond;
            return freeNanos;
        }
    }
}
