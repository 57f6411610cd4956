package io.rds4j.transport.internal.fabric.tcp;

import io.rds4j.transport.internal.fabric.PostedRequests;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.ring.WorkRequest;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair on a byte stream: each frame goes behind its 4-byte big-endian length. A posted receive is only a right
 * to send, so it takes no memory.
 */
public final class TcpQueuePair implements QueuePair {
    /** The depth that this release offers. */
    public static final int DEPTH = 256;

    static final int PREFIX_BYTES = Integer.BYTES;

    private final Stream stream;
    private final FrameReader reader;
    private final FrameWriter writer;
    private final PostedRequests posted = new PostedRequests();
    private final int depth;
    private final int frameBytes;
    private @Nullable IOException writeFailure;

    /** Takes over {@code stream}, with the depth and frame size that the handshake agreed on. */
    public TcpQueuePair(Stream stream, TcpBuffers shared, int depth, int frameBytes) {
        this.stream = stream;
        this.depth = depth;
        this.frameBytes = frameBytes;
        reader = new FrameReader(stream, shared, Header.BYTES + frameBytes);
        writer = new FrameWriter(stream, shared.gather, posted);
    }

    @Override
    public int depth() {
        return depth;
    }

    @Override
    public int frameBytes() {
        return frameBytes;
    }

    @Override
    public void postSends(WorkRequest first, int count) {
        posted.add(first, count);
        write();
    }

    @Override
    public void postReceives(int count) {}

    @Override
    public void pollSends(Completions completions) {
        write();
        posted.report(completions);
    }

    @Override
    public boolean pollReceives(Completions completions) throws IOException {
        boolean arrived = reader.read(completions);
        if (!arrived && writeFailure != null) {
            throw writeFailure;
        }
        return arrived;
    }

    @Override
    public boolean arm() {
        // The selector needs no arming, but it does not know what TLS has buffered.
        return writeFailure == null && !stream.isReadable() && !writer.canWrite() && !posted.hasCompletions();
    }

    @Override
    public boolean pollsCheaply() {
        return false;
    }

    @Override
    public void close() {
        reader.close();
        stream.close();
    }

    /**
     * A broken stream is also readable, so the failure waits for the next poll to read what the peer sent before it
     * left. Its final ack may be there.
     */
    private void write() {
        if (writeFailure == null) {
            try {
                writer.write();
            } catch (IOException failure) {
                writeFailure = failure;
            }
        }
    }
}
