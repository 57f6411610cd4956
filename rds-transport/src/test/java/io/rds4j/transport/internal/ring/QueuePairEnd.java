package io.rds4j.transport.internal.ring;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.fixtures.Await;
import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.fabric.TestStream;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import org.agrona.DirectBuffer;

/**
 * Drives a bare queue pair, without the ring engine. Frames are numbered from 0, and each is checked as it arrives.
 * Keeping within the peer's posted receives is up to the test.
 */
public final class QueuePairEnd implements QueuePair.Completions, AutoCloseable {
    private final QueuePair queuePair;
    private final TestStream stream;
    private final BufferPool<Chunk> pool = new BufferPool<>(Long.MAX_VALUE, Chunk::new);
    private final ArrayDeque<WorkRequest> outstanding = new ArrayDeque<>();
    private final List<Long> completed = new ArrayList<>();
    private final List<Integer> received = new ArrayList<>();
    private WorkRequest nextRequest = new WorkRequest();
    private long nextId;
    private int partialFrames;
    private boolean closed;

    public QueuePairEnd(QueuePair queuePair, TestStream stream) {
        this.queuePair = queuePair;
        this.stream = stream;
    }

    /** The payload of the frame with that number. */
    public static byte[] payload(long number, int bytes) {
        byte[] payload = new byte[bytes];
        new Random(number).nextBytes(payload);
        return payload;
    }

    /** Runs the ends as a node would: when all are armed, none is polled again until one is woken. */
    public static void runUntil(BooleanSupplier done, QueuePairEnd... ends) throws IOException {
        long startNanos = System.nanoTime();
        while (!done.getAsBoolean()) {
            assertThat(System.nanoTime() - startNanos).isLessThan(Await.DEADLINE.toNanos());
            boolean idle = true;
            for (QueuePairEnd end : ends) {
                idle &= !end.poll();
            }
            for (QueuePairEnd end : ends) {
                idle = idle && end.queuePair.arm();
            }
            if (idle) {
                awaitWake(Arrays.stream(ends).map(QueuePairEnd::stream).toArray(TestStream[]::new));
            }
        }
    }

    /** Waits until the owner of one of the streams is woken. */
    public static void awaitWake(TestStream... streams) {
        Await.until("an armed queue pair is woken", () -> {
            boolean woken = false;
            for (TestStream stream : streams) {
                woken |= stream.select();
            }
            return woken;
        });
    }

    public QueuePair queuePair() {
        return queuePair;
    }

    public TestStream stream() {
        return stream;
    }

    /** The ids that were reported as sent. */
    public List<Long> completed() {
        return completed;
    }

    /** The payload size of each frame that has arrived. */
    public List<Integer> received() {
        return received;
    }

    public int partialFrames() {
        return partialFrames;
    }

    public boolean isAllSent() {
        return outstanding.isEmpty();
    }

    /** Posts one chain, whose last request alone is signalled and solicited. */
    public void post(int... payloadBytes) throws IOException {
        postSignallingEvery(payloadBytes.length, payloadBytes);
    }

    /** Like {@link #post}, but every {@code interval}th request is signalled too. */
    public void postSignallingEvery(int interval, int... payloadBytes) throws IOException {
        WorkRequest first = nextRequest;
        for (int i = 1; i <= payloadBytes.length; i++) {
            WorkRequest request = claim(payloadBytes[i - 1]);
            request.solicited = i == payloadBytes.length;
            request.signalled = request.solicited || i % interval == 0;
        }
        queuePair.postSends(first, payloadBytes.length);
    }

    /** Polls once, and tells whether anything came of it. */
    public boolean poll() throws IOException {
        int before = completed.size();
        queuePair.pollSends(this);
        return queuePair.pollReceives(this) || completed.size() > before;
    }

    /** Polls until the queue pair agrees to sleep, and forgets earlier wake-ups. */
    public void arm() {
        Await.until("the queue pair has nothing left to poll", () -> {
            stream.select();
            poll();
            return queuePair.arm();
        });
    }

    @Override
    public void onSent(long id) {
        assertThat(outstanding).as("outstanding requests").anyMatch(request -> request.id() == id);
        completed.add(id);
        while (!outstanding.isEmpty() && outstanding.peek().id() <= id) {
            spoil(outstanding.remove());
        }
    }

    @Override
    public void onReceived(DirectBuffer frame, int offset, int length) throws IOException {
        Header header = new Header().readFrom(frame, offset);
        byte[] payload = new byte[length - Header.BYTES];
        frame.getBytes(offset + Header.BYTES, payload);
        assertThat(header.sequence()).isEqualTo(received.size());
        assertThat(header.length()).isEqualTo(payload.length);
        assertThat(Arrays.mismatch(payload, payload(header.sequence(), payload.length)))
                .as("first wrong byte of frame %d", header.sequence())
                .isEqualTo(-1);
        received.add(payload.length);
        queuePair.postReceives(1);
    }

    @Override
    public void onPartialFrame() {
        partialFrames++;
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            queuePair.close();
            outstanding.forEach(QueuePairEnd::spoil);
            pool.trim();
        }
    }

    private WorkRequest claim(int bytes) {
        WorkRequest request = nextRequest;
        nextRequest = new WorkRequest();
        request.linkTo(nextRequest);
        request.claim(nextId++, 0);
        request.header().sequence(request.id()).length(bytes);
        if (bytes > 0) {
            Chunk chunk = pool.acquire(bytes, null);
            chunk.write(0, payload(request.id(), bytes), 0, bytes);
            request.attach(chunk, 0, bytes);
            chunk.release();
        }
        outstanding.add(request);
        return request;
    }

    /** So that a fabric which reads a request after its completion delivers the wrong bytes. */
    private static void spoil(WorkRequest request) {
        request.header().sequence(-1);
        if (request.payloadLength() > 0) {
            request.slab().buffer().setMemory(request.payloadOffset(), request.payloadLength(), (byte) 0);
        }
        request.free();
    }
}
