package io.rds4j.samples;

import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A one-thread server that a client cannot freeze by not reading its replies. With {@code send} the server would wait
 * for that client, and everyone else would wait for the server.
 */
public final class StalledClient {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final int REQUESTS = 1_000;
    private static final int REPLY_BYTES = 64 * 1024;

    private final AtomicLong repliesDropped = new AtomicLong();

    private StalledClient() {}

    private void serve(RdsSocket server) {
        ByteBuffer request = ByteBuffer.allocate(Integer.BYTES);
        ByteBuffer reply = ByteBuffer.allocate(REPLY_BYTES);
        try {
            while (true) {
                InetSocketAddress client = server.receive(request.clear());
                // Each client has a backlog of its own. When that is full, trySend says so instead of waiting.
                if (!server.trySend(reply.clear().putInt(0, request.getInt(0)), client)) {
                    repliesDropped.incrementAndGet();
                }
            }
        } catch (IOException e) {
            if (!server.isClosed()) {
                System.err.println("The server failed: " + e);
            }
        }
    }

    public static void main(String[] args) throws IOException {
        StalledClient sample = new StalledClient();
        try (RdsSocket server = new RdsSocket(0, LOOPBACK);
                RdsSocket stalled = new RdsSocket(0, LOOPBACK);
                RdsSocket healthy = new RdsSocket(0, LOOPBACK)) {
            new Thread(() -> sample.serve(server), "server").start();
            SocketAddress address = new InetSocketAddress(LOOPBACK, server.getLocalPort());
            healthy.setSoTimeout(60_000);

            ByteBuffer reply = ByteBuffer.allocate(REPLY_BYTES);
            for (int i = 0; i < REQUESTS; i++) {
                ByteBuffer request = ByteBuffer.allocate(Integer.BYTES).putInt(0, i);
                stalled.send(request, address); // It never reads a reply.
                healthy.send(request.rewind(), address);
                healthy.receive(reply.clear());
                if (reply.getInt(0) != i) {
                    throw new IllegalStateException("Request " + i + " got reply " + reply.getInt(0));
                }
            }

            // Giving up on a client frees its backlog.
            server.onUndelivered(report -> sample.repliesDropped.incrementAndGet());
            if (server.cancelSentTo(new InetSocketAddress(LOOPBACK, stalled.getLocalPort())) == 0) {
                throw new IllegalStateException("The stalled client had no backlog");
            }
        }
        System.out.println("PASS: the healthy client got all " + REQUESTS + " replies, while " + sample.repliesDropped
                + " to the stalled one were dropped");
    }
}
