package io.rds4j.transport.internal.fabric.tcp;

import io.rds4j.stats.internal.SafeBuffer;
import io.rds4j.transport.internal.fabric.Stream;
import io.rds4j.transport.internal.ring.QueuePair;
import io.rds4j.transport.internal.wire.Header;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteOrder;

/** Cuts a stream into frames, in the node's shared read buffer. */
final class FrameReader {
    private static final byte[] NOTHING = {};

    private final Stream stream;
    private final TcpBuffers shared;
    private final int maxFrameBytes;
    private int partialBytes;

    /** Holds the partial frame while another link has the read buffer. */
    private byte[] setAside = NOTHING;

    FrameReader(Stream stream, TcpBuffers shared, int maxFrameBytes) {
        this.stream = stream;
        this.shared = shared;
        this.maxFrameBytes = maxFrameBytes;
    }

    /** Reads once, and reports every frame that is then whole. */
    boolean read(QueuePair.Completions completions) throws IOException {
        takeReadBuffer();
        int readBytes = stream.read(shared.readBytes.clear().position(partialBytes));
        if (readBytes == 0) {
            return false;
        }
        SafeBuffer buffer = shared.readBuffer;
        int end = partialBytes + readBytes;
        int position = 0;
        while (end - position >= TcpQueuePair.PREFIX_BYTES) {
            int length = buffer.getInt(position, ByteOrder.BIG_ENDIAN);
            if (length < Header.BYTES || length > maxFrameBytes) {
                throw new ProtocolException(
                        "the peer announced a frame of " + Integer.toUnsignedString(length) + " bytes");
            }
            int start = position + TcpQueuePair.PREFIX_BYTES;
            if (end - start < length) {
                break;
            }
            completions.onReceived(buffer, start, length);
            position = start + length;
        }
        partialBytes = end - position;
        if (partialBytes == 0) {
            setAside = NOTHING;
        } else if (position == 0) {
            completions.onPartialFrame();
        } else {
            buffer.putBytes(0, buffer, position, partialBytes);
        }
        return true;
    }

    void close() {
        if (shared.reader == this) {
            shared.reader = null;
        }
    }

    private void takeReadBuffer() {
        FrameReader previous = shared.reader;
        if (previous != this) {
            if (previous != null) {
                previous.setPartialFrameAside();
            }
            shared.readBuffer.putBytes(0, setAside, 0, partialBytes);
            shared.reader = this;
        }
    }

    private void setPartialFrameAside() {
        if (setAside.length < partialBytes) {
            setAside = new byte[Math.min(2 * partialBytes, TcpQueuePair.PREFIX_BYTES + maxFrameBytes)];
        }
        shared.readBuffer.getBytes(0, setAside, 0, partialBytes);
    }
}
