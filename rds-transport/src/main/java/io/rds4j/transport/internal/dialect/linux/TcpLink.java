package io.rds4j.transport.internal.dialect.linux;

import io.rds4j.stats.internal.Counter;
import io.rds4j.stats.internal.Counters;
import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.buffer.Chunk;
import io.rds4j.transport.internal.buffer.NativeMemory;
import io.rds4j.transport.internal.core.Link;
import io.rds4j.transport.internal.core.OutgoingFrame;
import io.rds4j.transport.internal.fabric.tcp.GatheringWrite;
import io.rds4j.transport.internal.runtime.ChannelStream;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The plain RDS stream: header, payload, header, payload. A kernel never resends what our TCP stack has acknowledged, so
 * whatever ends this link, it first reads all that has arrived.
 */
final class TcpLink implements Link {
    static final String REPLACED = "the peer has opened another";

    private static final int BATCH_MESSAGES = 32;
    private static final int BATCH_BYTES = 256 * 1024;
    private static final int READ_BYTES = 64 * 1024;
    private static final OutgoingFrame[] NO_BATCH = {};

    private final ChannelStream stream;
    private final LinuxConnection connection;
    private final Buffers shared;
    private final Counters counters;

    private final SafeBuffer headerBytes = new SafeBuffer(new byte[Header.BYTES]);
    private final Header header = new Header();
    private int headerFill;
    private int payloadLeftBytes;

    /** What was read behind a header that had to wait. */
    private @Nullable DirectBuffer heldBack;

    /** Borrowed while there is something to write, so that an idle link has none. */
    private OutgoingFrame[] batch = NO_BATCH;

    private int batched;
    private long batchBytes;
    private long writtenBytes;
    private boolean finishing;

    /** Thrown once there is nothing left to read. Nothing is written meanwhile. */
    private @Nullable IOException ending;

    /** The working memory that a node's links share. */
    static final class Buffers {
        private final NativeMemory readMemory = NativeMemory.allocate(READ_BYTES);
        private final SafeBuffer readBuffer = new SafeBuffer(readMemory.bytes());
        private final GatheringWrite gather = new GatheringWrite(Header.BYTES);
        private OutgoingFrame[] spareBatch = NO_BATCH;

        void free() {
            readMemory.free();
            gather.free();
        }

        private OutgoingFrame[] takeBatch() {
            OutgoingFrame[] batch = spareBatch;
            if (batch.length == 0) {
                batch = new OutgoingFrame[BATCH_MESSAGES];
                Arrays.setAll(batch, i -> new OutgoingFrame());
            }
            spareBatch = NO_BATCH;
            return batch;
        }
    }

    TcpLink(ChannelStream stream, LinuxConnection connection, Buffers shared, Counters counters) {
        this.stream = stream;
        this.connection = connection;
        this.shared = shared;
        this.counters = counters;
    }

    /** Completes what it is writing, closes our half, and reads until the peer closes the other. */
    void finish() {
        finishing = true;
        connection.requestTransmit();
    }

    /** The peer has given up this link already, so all that it counts as delivered is here to be read. */
    void endWhenDrained() {
        ending = new IOException(REPLACED);
    }

    @Override
    public boolean poll() throws IOException {
        return read() || canWrite();
    }

    @Override
    public void transmit() throws IOException {
        while (ending == null && !stream.isWriteBlocked() && (batched > 0 || fillBatch())) {
            write();
        }
        if (finishing && batched == 0 && ending == null) {
            try {
                stream.shutdownOutput();
            } catch (IOException failure) {
                onWriteFailed(failure);
            }
        }
    }

    @Override
    public boolean arm() {
        boolean mayRead = heldBack != null || ending != null || stream.isReadable();
        return !canWrite() && (connection.arrivals().isResting() || !mayRead);
    }

    @Override
    public boolean pollsCheaply() {
        return false;
    }

    /** The stream has no acks. An ack-only frame would even upset the kernel's test for duplicates. */
    @Override
    public void acknowledgeWithin(long delayNanos) {}

    @Override
    public void abandonMessage() {
        throw new IllegalStateException("a kernel refuses nothing");
    }

    @Override
    public Usage usage() {
        return new Usage(0, batched, BATCH_MESSAGES);
    }

    @Override
    public void close() {
        stream.close();
        endBatch();
    }

    private boolean read() throws IOException {
        if (connection.arrivals().isResting()) {
            return false;
        }
        if (heldBack != null) {
            parse(heldBack, heldBack.capacity());
            return true;
        }
        int bytes = stream.read(shared.readMemory.bytes().clear());
        if (bytes == 0 && ending != null) {
            throw ending;
        }
        if (bytes > 0) {
            connection.onPartialFrame();
            parse(shared.readBuffer, bytes);
        }
        return bytes > 0;
    }

    private void parse(DirectBuffer bytes, int end) throws IOException {
        int position = 0;
        do {
            if (headerFill < Header.BYTES) {
                int length = Math.min(Header.BYTES - headerFill, end - position);
                headerBytes.putBytes(headerFill, bytes, position, length);
                headerFill += length;
                position += length;
                if (headerFill < Header.BYTES) {
                    break;
                }
                payloadLeftBytes = header.readFrom(headerBytes, 0).length();
                counters.increment(Counter.FRAMES_RECEIVED);
            }
            if (!connection.admit(header)) {
                holdBack(bytes, position, end);
                return;
            }
            int length = Math.min(payloadLeftBytes, end - position);
            if (length > 0 || payloadLeftBytes == 0) {
                connection.onFrame(header, bytes, position, length);
                position += length;
                payloadLeftBytes -= length;
                headerFill = payloadLeftBytes == 0 ? 0 : Header.BYTES;
            }
        } while (position < end);
        if (heldBack != null) {
            heldBack = null;
            stream.pauseReading(false);
        }
    }

    private void holdBack(DirectBuffer bytes, int position, int end) {
        if (heldBack == null || position > 0) {
            byte[] rest = new byte[end - position];
            bytes.getBytes(position, rest);
            heldBack = new SafeBuffer(rest);
            stream.pauseReading(true);
        }
    }

    private boolean canWrite() {
        return batched > 0 && ending == null && !stream.isWriteBlocked();
    }

    private boolean fillBatch() {
        batch = shared.takeBatch();
        try {
            while (!finishing
                    && batched < BATCH_MESSAGES
                    && batchBytes < BATCH_BYTES
                    && connection.nextMessage(batch[batched])) {
                batchBytes += Header.BYTES + batch[batched++].header().length();
            }
        } catch (IOException noMemoryForTheMap) {
            onWriteFailed(noMemoryForTheMap);
        }
        if (batched == 0) {
            endBatch();
        }
        return batched > 0 && ending == null;
    }

    private void write() {
        gather();
        try {
            long bytes = shared.gather.writeTo(stream, writtenBytes);
            if (bytes > 0 && writtenBytes > 0) {
                connection.onPartialFrame(); // The peer has made room, so the link is slow and not silent.
            }
            writtenBytes += bytes;
        } catch (IOException failure) {
            onWriteFailed(failure);
        }
        if (writtenBytes == batchBytes) {
            counters.increment(Counter.SEND_POSTS);
            counters.add(Counter.FRAMES_SENT, batched);
            endBatch();
        }
    }

    private void gather() {
        SafeBuffer headers = shared.gather.begin();
        for (int i = 0; i < batched; i++) {
            Header next = batch[i].header();
            next.writeTo(headers, shared.gather.addLead());
            Chunk payload = batch[i].payload();
            if (payload != null && next.length() > 0) {
                shared.gather.addPayload(payload.slab(), payload.offset(), next.length());
            }
        }
    }

    private void onWriteFailed(IOException failure) {
        ending = failure;
        connection.onLinkReady();
    }

    private void endBatch() {
        while (batched > 0) {
            batch[--batched].end();
        }
        if (batch.length > 0) {
            shared.spareBatch = batch;
            batch = NO_BATCH;
        }
        batchBytes = 0;
        writtenBytes = 0;
    }
}
