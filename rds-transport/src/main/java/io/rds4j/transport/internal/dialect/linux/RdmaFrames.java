package io.rds4j.transport.internal.dialect.linux;

import static java.util.Objects.requireNonNull;

import io.rds4j.transport.internal.ring.Adapter;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.WorkRequest;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.net.ProtocolException;
import org.agrona.DirectBuffer;
import org.agrona.collections.IntArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * Stands between the ring and a queue pair whose other end is a kernel. Headers get a checksum and lose our marks. A
 * frame that must wait stays in its receive buffer, as do all after it, until the sender's adapter finds none left.
 */
final class RdmaFrames implements QueuePair {
    private final QueuePair verbs;
    private final LinuxConnection connection;
    private final Header header = new Header();
    private final Completions collector = new Collector();

    /** An offset and a length for each frame that the ring has not seen, and so has not reposted. */
    private final IntArrayQueue waiting = new IntArrayQueue();

    private @Nullable DirectBuffer receiveMemory;
    private @Nullable Completions ring;

    /** The frames of {@code verbs} must all lie in one buffer, and stay there until they are reposted. */
    RdmaFrames(QueuePair verbs, LinuxConnection connection) {
        this.verbs = verbs;
        this.connection = connection;
    }

    @Override
    public int depth() {
        return verbs.depth();
    }

    @Override
    public int frameBytes() {
        return verbs.frameBytes();
    }

    @Override
    public void postSends(WorkRequest first, int count) throws IOException {
        WorkRequest request = first;
        for (int i = 0; i < count; i++, request = request.next()) {
            request.header().clearPadding().seal();
        }
        verbs.postSends(first, count);
    }

    @Override
    public boolean hasAckRequest() {
        return verbs.hasAckRequest();
    }

    @Override
    public void postAck(Header ack) throws IOException {
        verbs.postAck(ack.seal());
    }

    @Override
    public void postReceives(int count) throws IOException {
        verbs.postReceives(count);
    }

    @Override
    public void pollSends(Completions completions) throws IOException {
        verbs.pollSends(completions);
    }

    @Override
    public boolean pollReceives(Completions completions) throws IOException {
        ring = completions;
        boolean passedOn = passOn();
        return verbs.pollReceives(collector) || passedOn;
    }

    @Override
    public boolean arm() throws IOException {
        return verbs.arm() && (waiting.isEmpty() || connection.arrivals().isResting());
    }

    @Override
    public boolean pollsCheaply() {
        return verbs.pollsCheaply();
    }

    @Override
    public @Nullable Adapter adapter() {
        return verbs.adapter();
    }

    @Override
    public void close() {
        verbs.close();
    }

    private boolean passOn() throws IOException {
        boolean any = false;
        while (!waiting.isEmpty()) {
            DirectBuffer memory = requireNonNull(receiveMemory);
            if (!header.readFrom(memory, waiting.peekInt()).passesChecksum()) {
                throw new ProtocolException("the peer sent a header with a wrong checksum");
            }
            if (!connection.admit(header)) {
                break;
            }
            requireNonNull(ring).onReceived(memory, waiting.pollInt(), waiting.pollInt());
            any = true;
        }
        return any;
    }

    private final class Collector implements Completions {
        @Override
        public void onSent(long id) {
            requireNonNull(ring).onSent(id);
        }

        @Override
        public void onReceived(DirectBuffer frame, int offset, int length) throws IOException {
            if (length < Header.BYTES) {
                throw new ProtocolException("the peer sent a frame of " + length + " bytes");
            }
            receiveMemory = frame;
            waiting.addInt(offset);
            waiting.addInt(length);
            passOn();
        }

        @Override
        public void onPartialFrame() {
            requireNonNull(ring).onPartialFrame();
        }
    }
}
