package io.rds4j.transport.internal.fabric.verbs;

import io.rds4j.transport.internal.ring.QueuePair;

/**
 * The sizes of one end of a queue pair.
 *
 * @param depth receive buffers, a multiple of 16; also the most frames that may be outstanding
 * @param frameBytes payload bytes per frame
 * @param operationDepth room on the send queue for one-sided requests, besides the frames
 * @param retriesWhenNotReady whether a sender that finds no receive buffer retries for ever, as a peer without credits
 *     must. Otherwise that ends the link
 */
public record Shape(int depth, int frameBytes, int operationDepth, boolean retriesWhenNotReady) {
    public Shape {
        if (depth < QueuePair.MIN_DEPTH || depth % ReceiveBuffers.BATCH != 0) {
            throw new IllegalArgumentException("the depth must be a multiple of 16 from 32 up, not " + depth);
        }
        if (frameBytes < 1 || frameBytes > QueuePair.MAX_FRAME_BYTES) {
            throw new IllegalArgumentException("a frame holds 1 to 65536 bytes, not " + frameBytes);
        }
    }
}
