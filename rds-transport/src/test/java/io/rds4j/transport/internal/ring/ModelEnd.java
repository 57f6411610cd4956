package io.rds4j.transport.internal.ring;

import static io.rds4j.transport.internal.ring.ModelQueuePair.check;

import io.rds4j.cong.internal.Budget;
import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.transport.internal.buffer.BufferPool;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.OutgoingFrame;
import io.rds4j.transport.internal.core.Timers;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.util.ArrayDeque;
import org.agrona.DirectBuffer;

/**
 * A real {@link RingLink} under the laziest owner that {@link Link} allows: it sleeps whenever it may, and transmits
 * only after a fruitful poll or a request. It checks every byte that arrives.
 */
final class ModelEnd implements Link.Owner {
    static final long ACK_DELAY_NANOS = 1_000_000;

    private static final BufferPool<Chunk> POOL = new BufferPool<>(16 << 20, WipedChunk::new);

    final ModelQueuePair queuePair;
    final Counters counters = new Counters();
    final RingLink link;

    long messagesQueued;
    long messagesDelivered;
    long controlsQueued;
    long controlsDelivered;
    int partialFrames;
    boolean transmitRequested;

    private final Budget.Account memory = new Budget(Long.MAX_VALUE).newAccount();
    private final ArrayDeque<Pending> controls = new ArrayDeque<>();
    private final ArrayDeque<Pending> waiting = new ArrayDeque<>();
    private final ArrayDeque<Pending> unacknowledged = new ArrayDeque<>();
    private int bytesAssembled;

    private record Pending(long number, Chunk chunk, int bytes, int flags) {}

    /** Loses its content on release, so that whoever still reads it is found out. */
    private static final class WipedChunk extends Chunk {
        WipedChunk(Place place) {
            super(place);
        }

        @Override
        protected void reset() {
            buffer().setMemory(offset(), capacity(), (byte) 0xFF);
        }
    }

    ModelEnd(ModelQueuePair queuePair, Timers timers, long startPosition) {
        this.queuePair = queuePair;
        link = new RingLink(queuePair, this, timers, counters, startPosition);
    }

    void send(int bytes) {
        send(bytes, 0);
    }

    void send(int bytes, int flags) {
        waiting.add(fill(++messagesQueued, bytes, flags));
        requestTransmit();
    }

    void sendControl(int bytes) {
        controls.add(fill(++controlsQueued, bytes, Header.CONGESTION_MAP));
        requestTransmit();
    }

    /** One pass of the event loop. Returns false if the end is asleep with nothing to do. */
    boolean turn() throws IOException {
        boolean awake = !queuePair.armed;
        if (!awake && !transmitRequested) {
            return false;
        }
        boolean found = awake && link.poll();
        if (found || transmitRequested) {
            transmit();
        }
        if (awake && !found) {
            link.arm();
        }
        return true;
    }

    void transmit() throws IOException {
        transmitRequested = false;
        link.transmit();
    }

    long count(Counter counter) {
        return counters.get(counter);
    }

    int messagesUnacknowledged() {
        return unacknowledged.size();
    }

    long heldBytes() {
        return memory.heldBytes();
    }

    /** Drops the owner's references, so that {@link #heldBytes} shows the link's alone. */
    void forgetBacklog() {
        release(controls);
        release(waiting);
        release(unacknowledged);
    }

    @Override
    public boolean nextControl(OutgoingFrame control) {
        Pending next = controls.poll();
        if (next != null) {
            control.begin(next.chunk(), next.bytes()).flags(next.flags());
            next.chunk().release();
        }
        return next != null;
    }

    @Override
    public boolean nextMessage(OutgoingFrame message) {
        Pending next = waiting.poll();
        if (next != null) {
            message.begin(next.chunk(), next.bytes()).sequence(next.number()).flags(next.flags());
            unacknowledged.add(next);
        }
        return next != null;
    }

    @Override
    public boolean hasOutgoing() {
        return !controls.isEmpty() || !waiting.isEmpty();
    }

    @Override
    public long ack() {
        return messagesDelivered;
    }

    @Override
    public void onFrame(Header header, DirectBuffer payload, int offset, int length) {
        while (!unacknowledged.isEmpty() && unacknowledged.peek().number() <= header.ack()) {
            unacknowledged.remove().chunk().release();
        }
        if (header.isAckOnly()) {
            check(length == 0, "an ack-only frame has a payload");
        } else if (header.hasFlag(Header.CONGESTION_MAP)) {
            check(length == header.length(), "a control frame is not whole");
            checkContent(++controlsDelivered, 0, payload, offset, length);
        } else {
            assemble(header, payload, offset, length);
        }
    }

    @Override
    public void onPartialFrame() {
        partialFrames++;
    }

    @Override
    public void requestTransmit() {
        transmitRequested = true;
    }

    private void assemble(Header header, DirectBuffer payload, int offset, int length) {
        check(header.sequence() == messagesDelivered + 1, "a fragment is out of order");
        check(header.hasMark(Header.FIRST_FRAGMENT) == (bytesAssembled == 0), "the first fragment is mismarked");
        check(
                length == Math.min(queuePair.frameBytes(), header.length() - bytesAssembled),
                "a fragment has the wrong length");
        checkContent(header.sequence(), bytesAssembled, payload, offset, length);
        bytesAssembled += length;
        if (bytesAssembled == header.length()) {
            bytesAssembled = 0;
            messagesDelivered++;
            link.acknowledgeWithin(header.hasFlag(Header.ACK_REQUIRED) ? 0 : ACK_DELAY_NANOS);
        }
    }

    private Pending fill(long number, int bytes, int flags) {
        Chunk chunk = POOL.acquire(bytes, memory);
        for (int i = 0; i < bytes; i++) {
            chunk.buffer().putByte(chunk.offset() + i, content(number, i));
        }
        return new Pending(number, chunk, bytes, flags);
    }

    private static void checkContent(long number, int position, DirectBuffer payload, int offset, int length) {
        for (int i = 0; i < length; i++) {
            check(payload.getByte(offset + i) == content(number, position + i), "a payload is damaged");
        }
    }

    private static byte content(long number, int position) {
        return (byte) ((number * 31 + position) % 251);
    }

    private static void release(ArrayDeque<Pending> queue) {
        queue.forEach(pending -> pending.chunk().release());
        queue.clear();
    }
}
