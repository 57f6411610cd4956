package io.rds4j.samples;

import io.rds4j.Datagram;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * One thread runs both a producer and a consumer, and never blocks: each does what it can, and asks to be called again
 * when it can do more. Any {@code Executor} will do as the loop, such as one of Netty's.
 */
public final class EventLoop {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final int DATAGRAMS = 50_000;
    private static final int DATAGRAM_BYTES = 1024;
    private static final int DATAGRAMS_PER_POLL = 256;

    private final ExecutorService loop = Executors.newSingleThreadExecutor();
    private final CompletableFuture<Void> done = new CompletableFuture<>();
    private final ByteBuffer payload = ByteBuffer.allocate(DATAGRAM_BYTES);
    private final RdsSocket producer;
    private final RdsSocket consumer;
    private final SocketAddress to;
    private int sent;
    private int received;
    private int waitsForRoom;

    private interface Step {
        void run() throws IOException;
    }

    private EventLoop(RdsSocket producer, RdsSocket consumer) {
        this.producer = producer;
        this.consumer = consumer;
        to = new InetSocketAddress(LOOPBACK, consumer.getLocalPort());
    }

    private void produce() throws IOException {
        while (sent < DATAGRAMS && producer.trySend(payload.clear().putInt(0, sent), to)) {
            sent++;
        }
        if (sent < DATAGRAMS) {
            waitsForRoom++;
            after(producer.whenWritable(to, DATAGRAM_BYTES), this::produce);
        }
    }

    private void consume() throws IOException {
        consumer.poll(this::onDatagram, DATAGRAMS_PER_POLL); // The limit gives the loop's other work its turn.
        if (received < DATAGRAMS) {
            after(consumer.whenReadable(), this::consume);
        } else {
            done.complete(null);
        }
    }

    private void onDatagram(Datagram datagram) throws IOException {
        int number = datagram.payload().getInt();
        if (number != received++) {
            throw new IOException("Datagram " + number + " is out of order");
        }
    }

    /** Runs a step on the loop once {@code ready} completes. Any failure ends the run. */
    private void after(CompletableFuture<Void> ready, Step step) {
        var unused = ready.whenCompleteAsync(
                (nothing, failure) -> {
                    try {
                        ready.join();
                        step.run();
                    } catch (IOException | RuntimeException e) {
                        done.completeExceptionally(e);
                    }
                },
                loop);
    }

    public static void main(String[] args) throws Exception {
        try (RdsSocket producer = new RdsSocket(0, LOOPBACK);
                RdsSocket consumer = new RdsSocket(0, LOOPBACK)) {
            EventLoop sample = new EventLoop(producer, consumer);
            try {
                sample.after(consumer.whenReadable(), sample::consume);
                sample.after(producer.whenWritable(sample.to, DATAGRAM_BYTES), sample::produce);
                sample.done.get(1, TimeUnit.MINUTES);
            } finally {
                sample.loop.shutdown();
            }
            System.out.println("PASS: one thread moved " + DATAGRAMS + " datagrams in order, and waited for room "
                    + sample.waitsForRoom + " times");
        }
    }
}
